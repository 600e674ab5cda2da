package scale

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"atoll.dev/atoll/bench/internal/pace"
)

func (t *trial) view(ctx context.Context) error {
	if t.Pods == 0 {
		return nil
	}
	err := t.timed(ctx, viewFirst, time.Second, func(ctx context.Context) error {
		if err := t.create(ctx, podRegistry); err != nil {
			return err
		}
		return pace.Retry(ctx, time.Second, t.listPods)
	})
	if err != nil {
		return err
	}
	return t.timed(ctx, viewList, time.Second, t.listPods)
}

func (t *trial) listPods(ctx context.Context) error {
	body, err := t.request(http.MethodGet, "/fleet/api/v1/pods").Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	var list struct {
		Items []struct{} `json:"items"`
	}
	if err := json.UnmarshalRead(body, &list); err != nil {
		return err
	}
	if want := t.Pods * t.Clusters; len(list.Items) != want {
		return fmt.Errorf("the fleet view has %d Pods, not %d", len(list.Items), want)
	}
	return nil
}
