package smp

import (
	"cmp"
	"serialdeck/core/base/coded"
)

const imageGroup = 1

// The commands.
var (
	Echo       = Command{Write, 0, 0}
	Reset      = Command{Write, 0, 5}
	Parameters = Command{Read, 0, 6}
	ReadState  = Command{Read, imageGroup, 0}
	WriteState = Command{Write, imageGroup, 0}
	Upload     = Command{Write, imageGroup, 1}
)

// Request has the fields of all the commands. Each uses few.
type Request struct {
	Text    *string `cbor:"d,omitempty"`
	Hash    []byte  `cbor:"hash,omitempty"`
	Confirm *bool   `cbor:"confirm,omitempty"`
	Offset  *int    `cbor:"off,omitempty"`
	// Length and SHA256 are of the whole file, and go with its first part. By the hash a board resumes an upload.
	Length int    `cbor:"len,omitempty"`
	SHA256 []byte `cbor:"sha,omitempty"`
	Data   []byte `cbor:"data,omitempty"`
}

// Response has the fields of all the answers.
type Response struct {
	Text       string  `cbor:"r"`
	BufferSize int     `cbor:"buf_size"`
	Images     []Image `cbor:"images"`
	// Offset is where the board wants the upload to go on. Matches is its verdict on the whole file's hash.
	Offset  *int  `cbor:"off"`
	Matches *bool `cbor:"match"`

	Code       int    `cbor:"rc"`
	Reason     string `cbor:"rsn"`
	GroupError struct {
		Group uint16 `cbor:"group"`
		Code  int    `cbor:"rc"`
	} `cbor:"err"`
}

// Image is what one of the board's slots holds.
type Image struct {
	// Number tells the images of a board apart that has several, such as one for each core.
	Number    int    `cbor:"image"`
	Slot      int    `cbor:"slot"`
	Version   string `cbor:"version"`
	Hash      []byte `cbor:"hash"`
	Active    bool   `cbor:"active"`
	Confirmed bool   `cbor:"confirmed"`
	Pending   bool   `cbor:"pending"`
}

// The meanings of Zephyr's mcumgr_err_t and img_mgmt_err_code_t.
var (
	generalErrors = map[int]string{
		2: "it is out of memory", 3: "a value is not valid", 4: "it timed out", 5: "there is no such entry",
		6: "its state does not allow that", 7: "the message is too large", 8: "it does not support that",
		9: "the data is corrupt", 10: "it is busy", 11: "access is denied",
		12: "the protocol's version is too old", 13: "the protocol's version is too new",
	}
	imageErrors = map[int]string{
		3: "the slot has no image", 8: "no image has that hash", 9: "it has no free slot",
		10: "its flash cannot be opened", 11: "its flash cannot be read", 12: "its flash cannot be written",
		13: "its flash cannot be erased", 14: "the slot is not valid", 15: "it is out of memory",
		22: "the image's header is not valid", 23: "the file is no MCUboot image", 24: "the hash is not valid",
		25: "the image is for another address", 27: "it runs a newer version", 28: "an image is pending already",
		29: "the image's vector table is not valid", 30: "the image is too large for its slot",
	}
)

// Err returns the board's refusal, if the response is one.
func (r Response) Err() error {
	code, words := r.Code, generalErrors[r.Code]
	if r.GroupError.Code != 0 {
		code, words = r.GroupError.Code, ""
		if r.GroupError.Group == imageGroup {
			words = imageErrors[code]
		}
	}
	if code == 0 {
		return nil
	}
	return coded.Errorf("board_refused_code",
		"the board refused: %.200s (code %d)", cmp.Or(r.Reason, words, "it gives no known reason"), code)
}
