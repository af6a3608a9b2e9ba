package port

import (
	"errors"
	"serialdeck/core/base/coded"
	"slices"
)

// ErrNotSame refuses to reconnect to what may be another device.
var ErrNotSame = errors.New("reconnect with force to use it anyway")

// Alike returns the listed ports that have an adapter's identity.
func Alike(listed []Info, info Info) []Info {
	return slices.DeleteFunc(slices.Clone(listed), func(other Info) bool {
		return info.Identity() == "" || other.Identity() != info.Identity()
	})
}

// Relocate finds a lost device among those listed. It never guesses, unless it is forced to.
// hasTwin says that another adapter with its identity has been seen.
func Relocate(was Info, hasTwin bool, listed []Info, force bool) (Info, error) {
	here, alike := Describe(listed, was.Name), Alike(listed, was)
	unique := len(alike) == 1 && !hasTwin
	switch {
	case unique && was.SerialNumber != "" && here.Identity() != was.Identity():
		return alike[0], nil
	case force, here.Identity() == "" && was.Identity() == "":
		return here, nil
	case here.Identity() == "" && len(alike) == 0:
		return here, coded.Errorf("not_back", "%s has not come back: %w", was.Name, ErrNotFound)
	case here.Identity() == "":
		return here, coded.Errorf("not_come_back",
			"%s has not come back; %s looks alike, but has no serial number of its own to prove it; "+
				"open it by name",
			was.Name, alike[0].Name)
	case here.Identity() != was.Identity():
		return here, coded.Errorf("other_device", "%s is now a different device (%s:%s, serial number %q); %w",
			was.Name, here.VID, here.PID, here.SerialNumber, ErrNotSame)
	case !unique || was.SerialNumber == "" && here.Socket != was.Socket:
		return here, coded.Errorf("lookalike", "%s cannot be told apart from other adapters like it; %w", was.Name,
			ErrNotSame)
	}
	return here, nil
}
