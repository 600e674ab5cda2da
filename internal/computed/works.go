package computed

import (
	"cmp"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"

	"atoll.dev/atoll/api/karmada/work"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/engine"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
	"atoll.dev/atoll/internal/render"
)

// workName is Karmada's: the object's name and a hash of its namespace and its binding's name.
func workName(r *binding.Record) string {
	hash := fnv.New32a()
	hash.Write([]byte(strings.TrimPrefix(r.Source.Namespace+"-"+r.Name, "-")))
	suffix := "-" + rand.SafeEncodeString(strconv.FormatUint(uint64(hash.Sum32()), 10))
	name := strings.ToLower(strings.ReplaceAll(r.Source.Name, ":", "."))
	return name[:min(len(name), validation.DNS1123SubdomainMaxLength-len(suffix))] + suffix
}

func works(e *entry, namespace string) []*work.Work {
	if isBundle(e.Record) {
		return nil
	}
	var all []*work.Work
	for i := range e.Copies {
		if c := &e.Copies[i]; namespace == "" || namespace == work.NamespacePrefix+c.Cluster {
			all = append(all, e.work(c))
		}
	}
	return all
}

func (e *entry) work(c *engine.Copy) *work.Work {
	r, ref := e.Record, c.Want.Ref
	id := uuid.NewSHA1(uuid.Nil, []byte(string(r.ID)+c.Cluster)).String()
	suspended := r.Rules.Suspended(c.Cluster)
	w := &work.Work{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: work.NamespacePrefix + c.Cluster, Name: workName(r), UID: types.UID(id),
			ResourceVersion: strconv.FormatUint(e.version, 10), CreationTimestamp: metav1.NewTime(r.Created),
			Labels: map[string]string{work.IDLabel: id},
		},
		Spec: work.Spec{
			Workload:           work.Workload{Manifests: []runtime.RawExtension{{Raw: shown(&c.Want)}}},
			SuspendDispatching: trueOrNil(suspended), PreserveResourcesOnDeletion: trueOrNil(r.Rules.Preserve),
		},
	}
	if e.bound() {
		w.Labels[e.idLabel()] = string(r.ID)
	}
	if c.Want.Manifest != nil {
		w.Annotations = override.Annotations(c.Want.Manifest.Applied, ref.GroupKind() == kind.Secret)
	}
	if c.Want.Action.Removes() {
		w.DeletionTimestamp = new(metav1.NewTime(r.Decided))
	}

	applied := metav1.Condition{
		Type: work.ConditionApplied, Status: metav1.ConditionTrue, Reason: work.ReasonAppliedSuccessful,
		Message: cmp.Or(message(c), "The manifest is applied."), LastTransitionTime: metav1.NewTime(e.since),
	}
	if !c.Applied() {
		applied.Status, applied.Reason = metav1.ConditionFalse, work.ReasonAppliedFailed
	}
	dispatching := metav1.Condition{
		Type: work.ConditionDispatching, Status: metav1.ConditionTrue, Reason: work.ReasonDispatching,
		Message: "Changes are sent to the cluster.", LastTransitionTime: metav1.NewTime(r.Decided),
	}
	if suspended {
		dispatching.Status, dispatching.Reason, dispatching.Message = metav1.ConditionFalse, work.ReasonSuspendDispatching, "No change is sent to the cluster."
	}
	w.Status = work.Status{
		Conditions: []metav1.Condition{applied, dispatching},
		ManifestStatuses: []work.ManifestStatus{{
			Identifier: work.Identifier{
				Group: ref.Group, Version: ref.Version, Kind: ref.Kind, Resource: ref.Plural, Namespace: ref.Namespace, Name: ref.Name,
			},
			Health: health(c), Status: reflected(c),
		}},
	}
	return w
}

// shown is a want's manifest with a Secret's values masked. A copy that is leaving has only its name.
func shown(want *deliver.Want) []byte {
	if want.Manifest != nil && want.GroupKind() != kind.Secret {
		return want.Manifest.JSON
	}
	if want.Manifest != nil {
		// The renderer encoded it, so it decodes.
		masked, _ := render.MaskSecret(want.Manifest.JSON)
		return masked
	}
	data, _ := object.Encode(object.Tree{
		"apiVersion": want.APIVersion(), "kind": want.Kind, "metadata": metav1.ObjectMeta{Namespace: want.Namespace, Name: want.Name},
	})
	return data
}
