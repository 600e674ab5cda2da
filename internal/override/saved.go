package override

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"atoll.dev/atoll/api/karmada/policy"
)

// savedSet is a Set as a held revision stores it. Its JSON is part of the data folder's format.
type savedSet struct {
	Matches []savedMatch      `json:"matches"`
	Labels  map[string]string `json:"labels,omitempty"`
}

type savedMatch struct {
	Namespace string              `json:"namespace,omitzero"`
	Name      string              `json:"name"`
	Spec      policy.OverrideSpec `json:"spec"`
	Precision int                 `json:"precision,omitzero"`
	Undecided []string            `json:"undecided,omitempty"`
}

// Save implements Overrides.
func (s Set) Save() ([]byte, error) {
	if s.Empty() {
		return nil, nil
	}
	saved := savedSet{Labels: s.labels}
	for _, m := range slices.Concat(s.clusterWide, s.namespaced) {
		match := savedMatch{Namespace: m.Policy.namespace, Name: m.Policy.name, Spec: *m.Policy.spec, Precision: m.Precision}
		// They have done their part, and an edit to them that still selects the object changes nothing for it.
		match.Spec.ResourceSelectors = nil
		for _, selector := range m.Undecided {
			match.Undecided = append(match.Undecided, selector.String())
		}
		saved.Matches = append(saved.Matches, match)
	}
	return json.Marshal(saved)
}

// Restore implements Overrides.
func (Set) Restore(data []byte) (Overrides, error) {
	var saved savedSet
	if data != nil {
		if err := json.Unmarshal(data, &saved); err != nil {
			return nil, err
		}
	}
	matches := make([]Match, len(saved.Matches))
	for i := range saved.Matches {
		m := &saved.Matches[i]
		matches[i] = Match{Policy: Compile(m.Namespace, m.Name, &m.Spec), Precision: m.Precision}
		for _, text := range m.Undecided {
			selector, err := labels.Parse(text)
			if err != nil {
				return nil, err
			}
			matches[i].Undecided = append(matches[i].Undecided, selector)
		}
	}
	return NewSet(matches, saved.Labels), nil
}
