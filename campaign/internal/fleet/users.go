package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"atoll.dev/atoll/campaign/internal/model"
	"atoll.dev/atoll/internal/hubclient"
	"atoll.dev/atoll/internal/moment"
)

const (
	// patience is how long a user goes on trying, and callTimeout how long one try lasts.
	patience    = 2 * time.Minute
	callTimeout = 30 * time.Second
)

// errRefused is an answer that trying again cannot change.
var errRefused = errors.New("refused")

func retry(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(patience); ; moment.Sleep(ctx, 100*time.Millisecond) {
		if err := try(); err == nil || errors.Is(err, errRefused) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (f *Fleet) withReplica(call func(*Replica) error) error {
	f.calls.RLock()
	defer f.calls.RUnlock()
	up := f.upReplicas()
	if len(up) == 0 {
		return errors.New("no replica of the hub is up")
	}
	return call(up[0])
}

// atoll runs a command against the hub.
func (f *Fleet) atoll(args ...string) (output string, err error) {
	err = f.withReplica(func(r *Replica) error {
		output, err = f.run(r.kubeconfig(), args...)
		return err
	})
	return output, err
}

// Send repeats a request until the hub has taken it, and returns the answer.
func (f *Fleet) Send(ctx context.Context, request model.Request) (answer []byte, err error) {
	err = retry(ctx, func() error {
		return f.withReplica(func(r *Replica) error {
			answer, err = f.send(ctx, r, request)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", request.Method, request.Path, err)
	}
	return answer, nil
}

func (f *Fleet) send(ctx context.Context, to *Replica, r model.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := json.Marshal(r.Body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, "https://"+to.address+r.Path+"?fieldManager=user", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", r.ContentType)
	response, err := f.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	switch code := response.StatusCode; {
	case code/100 == 2, r.Method == http.MethodDelete && lacksObject(body):
		return body, nil
	case code == http.StatusBadRequest, code == http.StatusUnprocessableEntity:
		return nil, fmt.Errorf("%w: %s", errRefused, body)
	default:
		return nil, fmt.Errorf("answered %d: %s", code, body)
	}
}

// lacksObject tells a missing object from a kind that is not served yet.
func lacksObject(answer []byte) bool {
	var status metav1.Status
	return json.Unmarshal(answer, &status) == nil && status.Reason == metav1.StatusReasonNotFound && status.Details != nil && status.Details.Name != ""
}

// Terminating names what users have deleted and the hub still has.
func (f *Fleet) Terminating(ctx context.Context) (names []string, _ error) {
	for _, path := range model.Collections() {
		answer, err := f.Send(ctx, model.Request{Method: http.MethodGet, Path: path})
		if err != nil {
			return nil, err
		}
		var list metav1.PartialObjectMetadataList
		if err := json.Unmarshal(answer, &list); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		for _, item := range list.Items {
			if item.DeletionTimestamp != nil {
				names = append(names, fmt.Sprintf("%s/%s %v", path, item.Name, item.Finalizers))
			}
		}
	}
	return names, nil
}

// Approve lets go all the removals that the removal guard holds, and returns how many holds it has ended.
// What fails is left for the next call.
func (f *Fleet) Approve(ctx context.Context) (approved int) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_ = f.withReplica(func(r *Replica) error {
		config := rest.CopyConfig(f.config)
		config.Host = "https://" + r.address
		client, err := hubclient.New(config)
		if err != nil {
			return err
		}
		holds, err := client.Holds(ctx)
		for _, hold := range holds {
			if client.ApproveHold(ctx, hold.Name) == nil {
				approved++
			}
		}
		return err
	})
	return approved
}
