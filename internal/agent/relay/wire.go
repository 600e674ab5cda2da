// Package relay carries delivery across an agent's link. On the hub a StandIn takes the place of a
// member's Deliverer, and in the agent a Keeper runs the real one.
//
// They talk in calls, each a stream of JSON lines. The hub says hello, the agent lists the wants that
// it holds, and from then on orders go one way and reports the other, both in batches. A report names
// its order by a number that is good for one call, so it can count for no other order, and for no
// object that the agent was not given. Leaving a want out deletes nothing: a removal is an order too.
package relay

import (
	"bufio"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"

	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
)

// encoding refuses what it does not know, so that an older agent never carries out half of an order.
var encoding = json.JoinOptions(
	object.Trusting, jsontext.AllowInvalidUTF8(true), json.OmitZeroStructFields(true), json.RejectUnknownMembers(true),
)

// hello says whose wants follow. Those that an agent holds for anyone else are void.
type hello struct {
	Mark    string    `json:"mark"`
	Cluster types.UID `json:"cluster"`
	Epoch   Epoch     `json:"epoch"`
}

// command is a line from the hub. One of its fields is set.
type command struct {
	// Recipe comes before the call's first order that needs it.
	Recipe *recipe `json:"recipe"`
	Order  *order  `json:"order"`
	// Ask takes the place of an order that the agent holds already.
	Ask    *object.Key `json:"ask"`
	Forget *object.Key `json:"forget"`
	// Sweep is a Forget for many holdings, by their Key, which is all that the hub knows of them.
	Sweep []uint64 `json:"sweep"`
	// Number is what reports on the Order or the Ask are to name.
	Number uint64 `json:"number"`
}

type recipe struct {
	ID     uint64      `json:"id"`
	Recipe kind.Recipe `json:"recipe"`
}

// answer is a line from the agent. One of its fields is set.
type answer struct {
	// Holding lines open a call, and Agent ends them. Their numbers are their places, from 1.
	Holding *holding `json:"holding"`
	Agent   *Agent   `json:"agent"`
	Report  *report  `json:"report"`
	// Recheck says that the member's health or its APIs may have changed.
	Recheck bool `json:"recheck"`
}

// Agent is what an agent says of itself.
type Agent struct {
	// Version is its release.
	Version string `json:"version"`
	// Refuses says that it has served a successor of the caller, and so takes no orders.
	Refuses bool `json:"refuses"`
}

// holding tells in a few bytes whether an order or its report needs to travel again.
type holding struct {
	// Key is the sum of the object's key, Tag that of its order, and Version that of its last report.
	Key     uint64 `json:"key"`
	Tag     uint64 `json:"tag"`
	Version uint64 `json:"version"`
}

type report struct {
	Number uint64 `json:"number"`
	// Version is another for each report that differs, and never zero.
	Version uint64 `json:"version"`
	// Report lacks its Live.
	Report deliver.Report `json:"report"`
	Live   jsontext.Value `json:"live"`
}

// wire is one side of a call. One goroutine may read while another writes.
type wire struct {
	allowance *object.Allowance
	decoder   *jsontext.Decoder
	out       *bufio.Writer
	encoder   *jsontext.Encoder
}

func newWire(conn io.ReadWriter) *wire {
	w := &wire{allowance: &object.Allowance{From: conn}, out: bufio.NewWriterSize(conn, 32<<10)}
	w.decoder, w.encoder = jsontext.NewDecoder(w.allowance, encoding), jsontext.NewEncoder(w.out, encoding)
	return w
}

func read[T any](w *wire) (line T, err error) {
	w.allowance.Renew()
	err = json.UnmarshalDecode(w.decoder, &line, encoding)
	return line, err
}

// write sends lines as one batch.
func write[T any](w *wire, lines ...T) error {
	for i := range lines {
		if err := json.MarshalEncode(w.encoder, &lines[i], encoding); err != nil {
			return err
		}
	}
	return w.out.Flush()
}
