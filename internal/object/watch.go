package object

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
)

// ReadWatch calls visit with each event of a watch, until its end or an error, be that one an event.
// The next event overwrites data.
func ReadWatch(body io.Reader, visit func(kind watch.EventType, data []byte) error) error {
	allowance := &Allowance{From: body}
	in := jsontext.NewDecoder(allowance, Trusting)
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	for {
		allowance.Renew()
		event.Type, event.Object = "", event.Object[:0]
		if err := json.UnmarshalDecode(in, &event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if event.Type == watch.Error {
			var failure apierrors.StatusError
			if err := Unmarshal(event.Object, &failure.ErrStatus); err != nil {
				return err
			}
			return &failure
		}
		if err := visit(event.Type, event.Object); err != nil {
			return err
		}
	}
}

// Newer compares two resource versions of one server. It is false for those that have no order,
// as some aggregated servers issue.
func Newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
