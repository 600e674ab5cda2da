// Package mutant breaks Atoll on purpose, to show that the campaign's checks can fail.
// A mutation is laid over the source when it is compiled, so the product has no switch for it.
package mutant

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"atoll.dev/atoll/internal/testbed/child"
)

// A Mutant is Atoll with one piece of its source replaced. The zero Mutant is Atoll as it is.
type Mutant struct {
	// Check is the one that must catch it.
	Name, Check string
	// File is relative to the module, and has Old exactly once.
	File, Old, New string
}

// Source returns the mutated file.
func (m Mutant) Source(module string) ([]byte, error) {
	source, err := os.ReadFile(filepath.Join(module, m.File))
	if err != nil {
		return nil, err
	}
	if n := strings.Count(string(source), m.Old); n != 1 {
		return nil, fmt.Errorf("%s has %q %d times; change mutant %s so that it applies once", m.File, m.Old, n, m.Name)
	}
	return []byte(strings.Replace(string(source), m.Old, m.New, 1)), nil
}

// moduleRoot returns the root of the module that the working folder is in.
func moduleRoot(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
}

// Build compiles the mutant in a folder, and returns the binary's path.
func (m Mutant) Build(ctx context.Context, dir string) (string, error) {
	if m == (Mutant{}) {
		return child.BuildAtoll(ctx, dir)
	}
	overlay, err := m.overlay(ctx, dir)
	if err != nil {
		return "", err
	}
	return child.BuildAtoll(ctx, dir, "-overlay", overlay)
}

func (m Mutant) overlay(ctx context.Context, dir string) (string, error) {
	module, err := moduleRoot(ctx)
	if err != nil {
		return "", err
	}
	source, err := m.Source(module)
	if err != nil {
		return "", err
	}
	mutated, overlay := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(mutated, source, 0o600); err != nil {
		return "", err
	}
	text, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(module, m.File): mutated}})
	if err != nil {
		return "", err
	}
	return overlay, os.WriteFile(overlay, text, 0o600)
}
