package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"serialdeck/assets"
	"time"
)

// showSkill prints the skill, or installs it in a folder of skills.
func showSkill(_ context.Context, args []string) error {
	flags := flag.NewFlagSet("skill", flag.ContinueOnError)
	install := flags.Bool("install", false, "")
	rest, err := parse(flags, args)
	switch {
	case err != nil:
		return err
	case len(rest) > 1 || len(rest) == 1 && !*install:
		return usageError{errors.New("skill takes only --install, and one folder after that")}
	case !*install:
		_, err = os.Stdout.Write(assets.Skill)
		return err
	case len(rest) == 1:
		return installSkill(rest[0])
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	return installSkill(filepath.Join(home, ".claude", "skills"))
}

// installSkill keeps a different file that is there, since its owner may have added to it.
func installSkill(skills string) error {
	path := filepath.Join(skills, "serialdeck", "SKILL.md")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if earlier, err := os.ReadFile(path); err == nil && !bytes.Equal(earlier, assets.Skill) {
		kept := path + time.Now().Format(".20060102-150405")
		if err := os.Rename(path, kept); err != nil {
			return err
		}
		fmt.Println("The earlier file is now", kept)
	}
	if err := os.WriteFile(path, assets.Skill, 0o644); err != nil {
		return err
	}
	fmt.Println("Installed", path)
	return nil
}
