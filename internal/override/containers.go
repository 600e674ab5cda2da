package override

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

var cronJob = schema.GroupKind{Group: "batch", Kind: "CronJob"}

// podSpec returns a built-in workload's pod spec and its path, or nil for another kind.
func (t *tailor) podSpec() (object.Tree, pointer) {
	path := kind.Of(t.identity.groupKind()).PodSpecPath()
	if path == nil {
		return nil, nil
	}
	return object.At[object.Tree](t.tree(), path...), path
}

// wordsStep edits a container's command or args. As in Karmada, it passes over init containers and CronJobs.
func wordsStep(field string, o policy.CommandArgsOverrider) step {
	return step{fmt.Sprintf("edit the %s of container %s", field, o.ContainerName), func(t *tailor) error {
		if t.identity.groupKind() == cronJob {
			return nil
		}
		spec, _ := t.podSpec()
		containers := object.Items(spec, "containers")
		for _, container := range containers {
			if container["name"] != o.ContainerName {
				continue
			}
			if err := t.budget.spend(wordsWork(len(object.At[[]any](container, field)), o)); err != nil {
				return err
			}
			editWords(container, field, o)
		}
		return t.budget.spend(itemWork * len(containers))
	}}
}

func wordsWork(present int, o policy.CommandArgsOverrider) (work int) {
	if o.Operator == policy.OverriderRemove {
		return present * (1 + len(o.Value))
	}
	for _, word := range o.Value {
		work += itemWork + len(word)
	}
	return work
}

func editWords(container object.Tree, field string, o policy.CommandArgsOverrider) {
	words := object.At[[]any](container, field)
	switch o.Operator {
	case policy.OverriderAdd:
		for _, word := range o.Value {
			words = append(words, word)
		}
	case policy.OverriderRemove:
		words = slices.DeleteFunc(words, func(word any) bool {
			text, ok := word.(string)
			return ok && slices.Contains(o.Value, text)
		})
	}
	if words != nil {
		container[field] = words
	}
}
