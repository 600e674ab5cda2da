package insight

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"go.yaml.in/yaml/v2"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/render"
)

// mostDiffBytes keeps one object from burying the others.
const mostDiffBytes = 32 << 10

// diffOf returns the hunks of a unified diff between two manifests, of which one may be nil. It has no Secret's value.
func diffOf(before, after *render.Manifest) (string, error) {
	var sides [2]side
	for i, manifest := range []*render.Manifest{before, after} {
		if err := sides[i].read(manifest); err != nil {
			return "", err
		}
	}
	if before != nil && after != nil && after.GroupKind() == kind.Secret {
		markChanges(sides[0], sides[1])
	}
	var texts [2][]byte
	for i, s := range sides {
		if s.shown != nil {
			var err error
			if texts[i], err = yaml.Marshal(s.shown); err != nil {
				return "", err
			}
		}
	}

	hunks := diff.Diff("", texts[0], "", texts[1])
	hunks = hunks[bytes.Index(hunks, []byte("\n@@"))+1:]
	if len(hunks) > mostDiffBytes {
		return string(hunks[:bytes.LastIndexByte(hunks[:mostDiffBytes], '\n')+1]) + "\\ The rest is left out\n", nil
	}
	return string(hunks), nil
}

// side is a manifest, or a part of one, as it is and as it may be shown.
type side struct{ actual, shown object.Tree }

func (s *side) read(m *render.Manifest) (err error) {
	if m == nil {
		return nil
	}
	if s.actual, err = render.Unmarked(m.JSON); err != nil || m.GroupKind() != kind.Secret {
		s.shown = s.actual
		return err
	}
	masked, err := render.MaskSecret(m.JSON)
	if err == nil {
		s.shown, err = render.Unmarked(masked)
	}
	return err
}

// markChanges tells apart the masks that stand for different values.
func markChanges(before, after side) {
	for key, shown := range after.shown {
		switch shown := shown.(type) {
		case object.Tree:
			markChanges(side{object.At[object.Tree](before.actual, key), object.At[object.Tree](before.shown, key)}, side{object.At[object.Tree](after.actual, key), shown})
		case string:
			if before.shown[key] == any(shown) && !reflect.DeepEqual(before.actual[key], after.actual[key]) {
				before.shown[key], after.shown[key] = shown+" (before)", shown+" (after)"
			}
		}
	}
}

// onlyRescales reports whether all that a diff changes is one count.
func onlyRescales(hunks string, replicas v1alpha1.ReplicaChange) bool {
	expected := map[byte]string{'-': fmt.Sprintf(": %d\n", replicas.From), '+': fmt.Sprintf(": %d\n", replicas.To)}
	for line := range strings.Lines(hunks) {
		if end, changed := expected[line[0]]; changed {
			if end == "" || !strings.HasSuffix(line, end) {
				return false
			}
			expected[line[0]] = ""
		}
	}
	return hunks != "" && replicas.From != replicas.To
}
