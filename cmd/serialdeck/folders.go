package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// folders are where the app keeps its files.
type folders struct{ configDir, historyDir string }

func (f *folders) declare(flags *flag.FlagSet) {
	flags.StringVar(&f.configDir, "config-dir", "", "")
	flags.StringVar(&f.historyDir, "history-dir", "", "")
}

// followConfigDir puts the history into a config folder that is named.
func (f *folders) followConfigDir() {
	if f.historyDir == "" && f.configDir != "" {
		f.historyDir = filepath.Join(f.configDir, "history")
	}
}

// useDefaults fills in the folders that are not named.
func (f *folders) useDefaults() error {
	f.followConfigDir()
	if f.configDir == "" {
		base, err := os.UserConfigDir()
		if err != nil {
			return fmt.Errorf("%w; name a folder with --config-dir", err)
		}
		f.configDir = filepath.Join(base, "serialdeck")
	}
	if f.historyDir == "" {
		base, err := stateDir()
		if err != nil {
			return fmt.Errorf("%w; name a folder with --history-dir", err)
		}
		f.historyDir = filepath.Join(base, "serialdeck", "history")
	}
	return nil
}

// stateDir is the system's folder for what an app keeps on this computer alone.
func stateDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // It is %LocalAppData%.
	case "darwin":
		return os.UserConfigDir() // It is Application Support.
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
