package placement

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/placement/choice"
)

const prefix = "/atoll/placements/"

// store keeps one record for each Placement that has chosen anything, so that a restart moves nothing.
type store struct{ kv clientv3.KV }

func (s store) load(ctx context.Context) (map[types.NamespacedName]choice.Memory, error) {
	stored, err := s.kv.Get(ctx, prefix, clientv3.WithPrefix())
	if err != nil {
		return nil, fmt.Errorf("read the decisions of Placements: %w", err)
	}
	memories := map[types.NamespacedName]choice.Memory{}
	for _, kv := range stored.Kvs {
		var memory choice.Memory
		if err := json.Unmarshal(kv.Value, &memory); err != nil {
			return nil, fmt.Errorf("read the decision %s: %w", kv.Key, err)
		}
		namespace, name, _ := strings.Cut(strings.TrimPrefix(string(kv.Key), prefix), "/")
		memories[types.NamespacedName{Namespace: namespace, Name: name}] = memory
	}
	return memories, nil
}

func (s store) put(ctx context.Context, placement types.NamespacedName, memory *choice.Memory) error {
	data, err := json.Marshal(memory)
	if err == nil {
		_, err = s.kv.Put(ctx, prefix+placement.String(), string(data))
	}
	if err != nil {
		return fmt.Errorf("store the decision of Placement %s: %w", placement, err)
	}
	return nil
}

func (s store) delete(ctx context.Context, placement types.NamespacedName) error {
	if _, err := s.kv.Delete(ctx, prefix+placement.String()); err != nil {
		return fmt.Errorf("remove the decision of Placement %s: %w", placement, err)
	}
	return nil
}
