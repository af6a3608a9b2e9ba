package smp

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"serialdeck/core/base/coded"
)

// imageHeader is the start of an MCUboot image.
type imageHeader struct {
	Magic, LoadAddress  uint32
	Size, ProtectedSize uint16
	BodySize, Flags     uint32
}

const (
	imageMagic   = 0x96f3b83d
	trailerMagic = 0x6907
	// encrypted are the flags of an image whose hash is that of other bytes than the file's.
	encrypted = 0x04 | 0x08
	// The kinds of the trailer's entries that hold the image's hash.
	kindSHA256, kindSHA512 = 0x10, 0x12
)

// HashOf checks that a file is a whole MCUboot image, and returns the hash by which a board lists it.
func HashOf(file []byte) ([]byte, error) {
	little := binary.LittleEndian
	var header imageHeader
	if _, err := binary.Decode(file, little, &header); err != nil || header.Magic != imageMagic {
		return nil, coded.Errorf("no_mcuboot_image",
			"it is no MCUboot image; choose the signed .bin, such as zephyr.signed.bin")
	}
	errDamaged := coded.Errorf("image_cut_short", "the image is cut short or damaged")
	hashed := int64(header.Size) + int64(header.BodySize) + int64(header.ProtectedSize)
	if hashed+4 > int64(len(file)) || little.Uint16(file[hashed:]) != trailerMagic {
		return nil, errDamaged
	}
	trailer := file[hashed:]
	length := int(little.Uint16(trailer[2:]))
	if length < 4 || length > len(trailer) {
		return nil, errDamaged
	}
	for entries := trailer[4:length]; len(entries) >= 4; {
		kind, end := little.Uint16(entries), 4+int(little.Uint16(entries[2:]))
		if end > len(entries) {
			break
		}
		if kind < kindSHA256 || kind > kindSHA512 {
			entries = entries[end:]
			continue
		}
		sum := sha256.Sum256(file[:hashed])
		if kind == kindSHA256 && header.Flags&encrypted == 0 && !bytes.Equal(sum[:], entries[4:end]) {
			break
		}
		return entries[4:end], nil
	}
	return nil, errDamaged
}
