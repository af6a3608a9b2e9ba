//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"serialdeck/core/rig"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)
