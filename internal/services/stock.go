package services

import (
	"context"
	"fmt"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/services/plan"
)

// takeStock finds out what the member holds already. One look is enough, since only this
// session adds to that from now on.
func (m *importer) takeStock(ctx context.Context) error {
	clear(m.holdings)
	records, held := map[*holding]string{}, map[*holding][]*discoveryv1.EndpointSlice{}
	for _, resource := range []object.Resource{m.imports, plan.Services, plan.Slices} {
		_, err := m.client.List(ctx, resource, "", atoll.HubLabel+"="+m.set.renderer.Mark(), func(o *object.Object) (err error) {
			service := types.NamespacedName{Namespace: o.Namespace, Name: o.Labels[atoll.DerivedLabel]}
			if len(validation.IsDNS1123Label(service.Name)) > 0 {
				return nil
			}
			h, ref := m.holding(service), object.Ref{Resource: resource, Namespace: o.Namespace, Name: o.Name}
			h.objects[ref.Key()] = ref
			switch resource {
			case plan.Services:
				h.ips[o.Name] = addressesOf(o)
			case plan.Slices:
				slice := &discoveryv1.EndpointSlice{}
				held[h], err = append(held[h], slice), object.Unmarshal(o.JSON, slice)
			default:
				records[h], h.ips[plan.Derived(service)] = o.Annotations[atoll.ExportsAnnotation], addressesOf(o)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("list %s: %w", resource.Plural, err)
		}
	}
	for _, h := range m.holdings {
		h.memories, h.withdrawn = plan.Recall(records[h], held[h]), sets.Set[string]{}
		for cluster, memory := range h.memories {
			if h.layouts[cluster] = memory.Layout; memory.Withdrawn {
				h.withdrawn.Insert(cluster)
			}
		}
	}
	return nil
}

// remembered returns the keys of the imports in stock, by the exporters that they tell of.
func (m *importer) remembered() map[string][]object.Key {
	keys := map[string][]object.Key{}
	for service, h := range m.holdings {
		for exporter := range h.memories {
			keys[exporter] = append(keys[exporter], importKey(service))
		}
	}
	return keys
}

// addressesOf returns those of a Service or of an import.
func addressesOf(live *object.Object) []string {
	var o struct {
		Spec struct {
			ClusterIPs []string `json:"clusterIPs"`
			IPs        []string `json:"ips"`
		} `json:"spec"`
	}
	_ = object.Unmarshal(live.JSON, &o) // One that cannot be read has no address to use.
	return append(o.Spec.ClusterIPs, o.Spec.IPs...)
}
