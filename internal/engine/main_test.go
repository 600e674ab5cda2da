package engine

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/api/karmada/cluster"
	"atoll.dev/atoll/internal/binding"
	"atoll.dev/atoll/internal/deliver"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/mirror"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/queue"
	"atoll.dev/atoll/internal/render"
	"atoll.dev/atoll/internal/rollout"
	"atoll.dev/atoll/internal/schedule"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// rig runs one engine after another in virtual time, for the orders of events that real servers cannot
// be made to keep. It is their store, their source and their members. Change it only while they are at rest.
type rig struct {
	t        *testing.T
	policies rollout.Policies
	// slow names a member that never answers.
	slow string
	// selected is what every selector matches, unless the hub is blind to it.
	selected []object.Key
	blind    bool

	engine *Engine
	stop   func()

	mu       sync.Mutex
	intents  map[object.Key]*Intent
	outcomes map[object.Key]*Outcome
	records  map[object.Key][]byte
	contents map[string][]byte
	// has is what each member holds, and sent lists the objects that each has been told to write.
	has  map[slot]*render.Manifest
	sent map[string][]string
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{
			t: t, policies: rollout.Policies{}, stop: func() {}, intents: map[object.Key]*Intent{}, outcomes: map[object.Key]*Outcome{},
			records: map[object.Key][]byte{}, contents: map[string][]byte{}, has: map[slot]*render.Manifest{}, sent: map[string][]string{},
		}
		defer func() { r.stop() }()
		r.restart()
		test(r)
	})
}

func (r *rig) restart() {
	r.stop()
	ctx, end := context.WithCancel(r.t.Context())
	e, err := New(ctx, Options{
		Store: r, Revisions: rigRevisions{r}, Publish: func(object.Key, *Outcome) {},
		Deliverer: func(state *member.State, _ deliver.Options) Deliverer {
			return &rigMember{rig: r, name: state.Cluster.Name, wants: map[object.Key]deliver.Want{}}
		},
	})
	if err != nil {
		r.t.Fatal(err)
	}
	e.SetRolloutPolicies(r.policies)
	for _, name := range clusterNames {
		meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}
		e.SetMember(nil, name, &member.State{Cluster: &cluster.Cluster{ObjectMeta: meta}, Probed: true, Conn: &member.Conn{}})
	}
	var running sync.WaitGroup
	running.Go(func() { e.Run(ctx, r, nil) })
	r.engine, r.stop = e, func() { end(); running.Wait() }
	r.settle()
}

func (r *rig) settle() {
	time.Sleep(time.Minute)
	synctest.Wait()
}

// ask replaces a source's intent. An engine that has stopped does not hear of it.
func (r *rig) ask(intents ...*Intent) {
	for _, intent := range intents {
		r.mu.Lock()
		r.intents[intent.Source.Key()] = intent
		r.mu.Unlock()
		r.engine.Wake(queue.Fresh, intent.Source.Key())
		synctest.Wait()
	}
	r.settle()
}

// pinnedTo is the intent of a source that is named after the first of its objects.
func (r *rig) pinnedTo(clusters string, objects ...string) *Intent {
	intent := &Intent{Pin: &Pin{}}
	for name := range strings.FieldsSeq(clusters) {
		intent.Pin.Targets = append(intent.Pin.Targets, schedule.Target{Name: name})
	}
	for _, text := range objects {
		tree, err := object.Decode([]byte(text))
		if err != nil {
			r.t.Fatal(err)
		}
		ref := object.Ref{Resource: object.Resource{Version: "v1", Kind: object.At[string](tree, "kind")}, Namespace: "shop", Name: object.At[string](tree, "metadata", "name")}
		if ref.Kind == cart.Kind {
			ref.Group = cart.Group
		}
		rules := kind.Of(ref.GroupKind())
		manifest, err := render.Renderer{}.Literal(ref, rules, tree)
		if err != nil {
			r.t.Fatal(err)
		}
		manifest.Needs, _ = rules.Dependencies(tree)
		intent.Manifests = append(intent.Manifests, manifest)
	}
	intent.Source.Ref = intent.Manifests[0].Ref
	slices.SortFunc(intent.Manifests, func(a, b *render.Manifest) int { return a.Key().Compare(b.Key()) })
	return intent
}

// expect checks which clusters hold an object that mentions a text.
func (r *rig) expect(text, clusters string) {
	r.t.Helper()
	var holders []string
	for at, manifest := range r.has {
		if strings.Contains(string(manifest.JSON), text) {
			holders = append(holders, at.cluster)
		}
	}
	slices.Sort(holders)
	if got := strings.Join(slices.Compact(holders), " "); got != clusters {
		r.t.Fatalf("%s is on %q, want %q", text, got, clusters)
	}
}

func (r *rig) Intent(_ context.Context, key object.Key, last *binding.Record, _ bool) (*Intent, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if intent := r.intents[key]; intent != nil && (last != nil || !intent.Deleted) {
		return intent, nil
	}
	return nil, nil
}

func (r *rig) Report(_ context.Context, outcome *Outcome) (time.Duration, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes[outcome.Record.Source.Key()] = outcome
	return 0, nil
}

func (r *rig) Select(object.Key, kind.Dependency) ([]object.Key, bool) {
	if r.blind {
		return nil, false
	}
	return r.selected, true
}

func (r *rig) Load(context.Context) (records []*binding.Record, err error) {
	for _, data := range r.records {
		records = append(records, &binding.Record{})
		err = errors.Join(err, json.Unmarshal(data, records[len(records)-1]))
	}
	return records, err
}

func (r *rig) Put(_ context.Context, record *binding.Record) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records[record.Source.Key()], err = json.Marshal(record)
	return err
}

func (r *rig) Delete(_ context.Context, source object.Key) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.records, source)
	return nil
}

type rigRevisions struct{ *rig }

func (r rigRevisions) Get(_ context.Context, source object.Key, id string) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.contents[source.String()+" "+id], nil
}

func (r rigRevisions) Put(_ context.Context, source object.Key, id string, content []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.contents[source.String()+" "+id] = content
	return nil
}

func (r rigRevisions) Keep(_ context.Context, source object.Key, ids []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.contents, func(key string, _ []byte) bool {
		id, own := strings.CutPrefix(key, source.String()+" ")
		return own && !slices.Contains(ids, id)
	})
	return nil
}

// rigMember does at once as it is told. What mentions "bad" never becomes healthy.
type rigMember struct {
	rig   *rig
	name  string
	wants map[object.Key]deliver.Want
}

func (*rigMember) Run(context.Context)   {}
func (*rigMember) Connect(mirror.Client) {}
func (*rigMember) Disconnect(string)     {}
func (*rigMember) Forget(object.Key)     {}

func (m *rigMember) Set(want deliver.Want, _ deliver.Past, _ queue.Priority) deliver.Report {
	r, at := m.rig, slot{want.Key(), m.name}
	r.mu.Lock()
	switch last := m.wants[at.object]; {
	case want == last, want.Hold != "":
	case want.Action.Removes():
		delete(r.has, at)
	default:
		r.has[at], r.sent[m.name] = want.Manifest, append(r.sent[m.name], want.Name)
	}
	m.wants[at.object] = want
	r.mu.Unlock()
	_, report := m.Report(at.object)
	return report
}

func (m *rigMember) Report(key object.Key) (deliver.Want, deliver.Report) {
	m.rig.mu.Lock()
	defer m.rig.mu.Unlock()
	want, has := m.wants[key], m.rig.has[slot{key, m.name}]
	report := deliver.Report{Phase: deliver.Done, Found: deliver.Absent}
	if has != nil {
		healthy := !strings.Contains(string(has.JSON), `"bad`)
		report = deliver.Report{
			Phase: deliver.Done, Found: deliver.Exists, UID: "uid", Digest: has.Digest, Present: true, Seen: kind.Observation{Healthy: healthy, Serving: true},
		}
	}
	if m.name == m.rig.slow {
		report = deliver.Report{Phase: deliver.Working}
	} else if want.Hold != "" && report.Digest != digestOf(want.Manifest) {
		report.Phase, report.Message = deliver.Stuck, want.Hold
	}
	return want, report
}
