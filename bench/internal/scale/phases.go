package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A step is part of a trial.
type step func(*trial, context.Context) error

type phase struct {
	name string
	step
}

// phases are in the order in which they run, after the hub has been loaded.
var phases = []phase{
	{"rest", (*trial).rest}, {"place", (*trial).place}, {"commands", (*trial).commands}, {"view", (*trial).view},
	{"restart", (*trial).restart}, {"override", (*trial).override}, {"freeze", (*trial).freeze}, {"delete", (*trial).delete},
}

// Options say what to measure.
type Options struct {
	Size
	Phases []string
}

// AddFlags registers the axes and the phases.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.Size.AddFlags(flags)
	flags.StringSliceVar(&o.Phases, "phases", []string{"rest", "place", "commands", "view", "restart", "freeze"},
		"what follows the delivery, out of "+strings.Join(phaseNames(), ", "))
}

func phaseNames() (names []string) {
	for _, p := range phases {
		names = append(names, p.name)
	}
	return names
}

// steps checks and completes the options.
func (o *Options) steps() ([]step, error) {
	for _, name := range o.Phases {
		if !slices.Contains(phaseNames(), name) {
			return nil, fmt.Errorf("there is no phase %q; choose from %s", name, strings.Join(phaseNames(), ", "))
		}
	}
	if slices.Contains(o.Phases, "freeze") && slices.Contains(o.Phases, "delete") {
		return nil, errors.New("no deletion ends on frozen members; leave out the phase freeze or delete")
	}
	steps := []step{(*trial).load}
	for _, p := range phases {
		if slices.Contains(o.Phases, p.name) {
			steps = append(steps, p.step)
		}
	}
	return steps, o.complete()
}
