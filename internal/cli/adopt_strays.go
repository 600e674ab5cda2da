package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/hubclient"
)

// notOnHub is the error for a KIND/NAME that names nothing on the hub.
type notOnHub struct{ error }

// A strayHandover adopts or releases member objects that bear the hub's mark, and that it has no record of.
type strayHandover struct {
	*handoverFlags
	adopt  bool
	client *hubclient.Client
	reader *statusReader
}

// run hands over what the arguments choose: templates through the given function, or else strays.
// A name that the hub lacks can only be that of a stray, so it needs no --strays.
func (f *handoverFlags) run(cmd *cobra.Command, args []string, adopt bool, templates func(*handover) (outcomes, error)) (outcomes, error) {
	ctx, s := cmd.Context(), &strayHandover{handoverFlags: f, adopt: adopt}
	defer waitingFor(cmd, "the members")()
	if f.strays {
		return s.run(ctx, args)
	}
	h, err := f.begin(ctx, args)
	if _, lacking := errors.AsType[notOnHub](err); lacking && s.restored(ctx) {
		if rows, failure := s.run(ctx, args); failure == nil {
			return rows, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return templates(h)
}

func (s *strayHandover) restored(ctx context.Context) bool {
	client, err := s.hub.client(ctx)
	if err != nil {
		return false
	}
	recovery, err := client.Recovery(ctx)
	return err == nil && recovery.Restored != nil
}

func (s *strayHandover) run(ctx context.Context, args []string) (rows outcomes, err error) {
	if s.reader, err = newStatusReader(ctx, s.hub); err == nil {
		s.client, err = s.hub.client(ctx)
	}
	if err != nil {
		return nil, err
	}
	search, err := searchStrays(ctx, s.client, time.Now().Add(s.timeout))
	if err != nil {
		return nil, fmt.Errorf("cannot search the members: %w", err)
	}
	chosen, err := s.choose(search.Strays, args)
	if err != nil {
		return nil, err
	}
	for _, stray := range chosen {
		rows = append(rows, s.handOver(ctx, stray))
	}
	for _, name := range slices.Sorted(maps.Keys(search.Unsearched)) {
		if s.covers(name) {
			rows = append(rows, outcome{objectRef{Kind: "Cluster", Name: name}, name, "not fully searched: " + search.Unsearched[name], s.all})
		}
	}
	return rows, nil
}

func (s *strayHandover) covers(cluster string) bool { return s.cluster == "" || s.cluster == cluster }

func (s *strayHandover) choose(strays []v1alpha1.Stray, args []string) (chosen []v1alpha1.Stray, _ error) {
	used, names := make([]bool, len(args)), make([]func(v1alpha1.ObjectRef) bool, len(args))
	for i, arg := range args {
		names[i] = s.named(arg)
	}
	for _, stray := range strays {
		o, wanted := stray.Object, false
		for i := range args {
			if s.covers(stray.Cluster) && names[i](o) {
				used[i], wanted = true, true
			}
		}
		inScope := s.allNamespaces || o.Namespace == s.reader.namespace || o == v1alpha1.ObjectRef{Kind: namespaceType.Kind, Name: s.reader.namespace}
		if wanted || s.all && inScope && s.covers(stray.Cluster) {
			chosen = append(chosen, stray)
		}
	}
	if i := slices.Index(used, false); i >= 0 {
		return nil, fmt.Errorf("no member has a stray %s; atoll status lists those that there are, and -n gives the namespace", args[i])
	}
	return chosen, nil
}

// named takes the kind as kubectl does or, since the hub may lack its definition, as atoll status prints it.
func (s *strayHandover) named(arg string) func(v1alpha1.ObjectRef) bool {
	kind, name, _ := strings.Cut(arg, "/")
	mapping, unknown := s.reader.flags.mapping(kind)
	return func(o v1alpha1.ObjectRef) bool {
		if o.Name != name || cmp.Or(o.Namespace, s.reader.namespace) != s.reader.namespace {
			return false
		}
		if unknown != nil {
			return strings.EqualFold(kind, o.Kind) || strings.EqualFold(kind, o.Kind+"."+o.Group)
		}
		return o.Group == mapping.GroupVersionKind.Group && o.Kind == mapping.GroupVersionKind.Kind
	}
}

func (s *strayHandover) handOver(ctx context.Context, stray v1alpha1.Stray) outcome {
	row := outcome{template: namedRef(stray.Object), cluster: stray.Cluster}
	work, err := s.client.HandOver(ctx, stray, s.adopt, s.dryRun)
	would, done, into := "would release", "released", ""
	if s.adopt {
		would, done, into = "would adopt", "adopted", " into ManifestWork "+stray.Cluster+"/"+work
	}
	switch {
	case err != nil:
		row.text, row.failed = "not "+done+": "+err.Error(), true
	case s.dryRun:
		row.text = would + into
	default:
		row.text = done + into
	}
	return row
}
