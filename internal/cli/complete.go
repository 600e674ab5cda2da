package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/phrase"
)

// A shell is waiting, so completions give up soon, and say nothing of why.
const (
	completionTimeout = 3 * time.Second
	mostCompletions   = 5000
)

const memberResource = "clusters.cluster.karmada.io"

// completePlainly keeps a shell from offering files where a command takes none, or takes a folder.
func completePlainly(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() && !strings.HasPrefix(cmd.Use, cmd.Name()+" FILE") {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if strings.HasSuffix(flag.Name, "dir") {
			_ = cmd.MarkFlagDirname(flag.Name)
		}
	})
	for _, sub := range cmd.Commands() {
		completePlainly(sub)
	}
}

// completeFlags covers the flags of addHubFlags.
func (f *hubFlags) completeFlags(cmd *cobra.Command) {
	_ = cmd.RegisterFlagCompletionFunc("namespace", f.completeAny("namespaces"))
	_ = cmd.RegisterFlagCompletionFunc("context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		config, _ := f.ToRawKubeConfigLoader().RawConfig()
		return starting(typed, slices.Collect(maps.Keys(config.Contexts))), cobra.ShellCompDirectiveNoFileComp
	})
}

// completeMember completes a command's one argument with a member's name.
func (f *hubFlags) completeMember(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return f.completeAny(memberResource)(cmd, args, typed)
}

// completeAny completes with the names of a resource's objects, such as "holds.atoll.dev".
func (f *hubFlags) completeAny(resource string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return starting(typed, f.names(cmd.Context(), resource, "")), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeObject completes KIND/NAME: first the kind with its slash, then the name. It also takes KIND NAME.
func (f *hubFlags) completeObject(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 1 && !strings.Contains(args[0], "/") {
		return f.completeAny(args[0])(cmd, args, typed)
	}
	if kind, _, named := strings.Cut(typed, "/"); named {
		return starting(typed, f.names(cmd.Context(), kind, kind+"/")), cobra.ShellCompDirectiveNoFileComp
	}
	return starting(typed, f.kinds(cmd.Context())), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func (f *hubFlags) kinds(ctx context.Context) (kinds []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	hub, err := f.connect(ctx)
	if err != nil {
		return nil
	}
	lists, _ := hub.Kinds(ctx)
	for _, resource := range object.Resources(lists, "list") {
		kinds = append(kinds, strings.ToLower(resource.Kind)+"/")
	}
	return kinds
}

func (f *hubFlags) names(ctx context.Context, kind, prefix string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	hub, err := f.connect(ctx)
	if err != nil {
		return nil
	}
	scope, err := hub.Locate(ctx, hubclient.Subject{Kind: kind}, hub.namespace)
	if err != nil {
		return nil
	}
	list, err := hub.Metadata(scope).List(ctx, metav1.ListOptions{Limit: mostCompletions})
	if err != nil {
		return nil
	}
	for i := range list.Items {
		names = append(names, prefix+list.Items[i].Name)
	}
	return names
}

// starting returns the words that begin as typed. Some completion scripts let the shell expand a word,
// and RBAC objects may be named anything, so a name that is not plain is left out.
func starting(typed string, words []string) []string {
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool {
		return !strings.HasPrefix(word, typed) || word != phrase.Line(word) || strings.ContainsAny(word, " $`\"'\\;&|<>(){}[]*?!~#")
	})
}
