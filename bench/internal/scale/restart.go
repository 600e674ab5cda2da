package scale

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/bench/internal/pace"
)

func (t *trial) restart(ctx context.Context) error {
	if _, err := t.settle(ctx); err != nil {
		return err
	}
	before := t.members.Writes()
	err := t.timed(ctx, restartTime, time.Second, func(ctx context.Context) error {
		if err := t.hub.Restart(); err != nil {
			return err
		}
		for !t.inStep(ctx) {
			// Each look costs the hub a pass over every copy.
			if err := pace.Sleep(ctx, time.Second); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = t.settle(ctx)
	t.note(restartWrites, float64(t.members.Writes()-before))
	return err
}

// inStep reports whether the hub has seen every copy of every workload to be as it should.
func (t *trial) inStep(ctx context.Context) bool {
	raw, err := t.request(http.MethodGet, "/apis/work.karmada.io/v1alpha2/resourcebindings").
		SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1").Param("includeObject", "None").DoRaw(ctx)
	var table metav1.Table
	if err != nil || json.Unmarshal(raw, &table) != nil || len(table.Rows) != t.placed {
		return false
	}
	applied := slices.IndexFunc(table.ColumnDefinitions, func(c metav1.TableColumnDefinition) bool { return c.Name == "FullyApplied" })
	return !slices.ContainsFunc(table.Rows, func(row metav1.TableRow) bool { return row.Cells[applied] != "True" })
}
