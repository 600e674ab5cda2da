package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/object"
)

const (
	mostMatches = 200
	// mostPages of pageSize objects bound what a word that matches nothing costs the hub.
	mostPages, pageSize = 100, 1000
	asTable             = "application/json;as=Table;v=v1;g=meta.k8s.io"
)

// fleetKind is a kind that members have.
type fleetKind struct {
	object.Resource
	Namespaced bool `json:"namespaced"`
}

// kinds returns what can be searched.
func (h *hub) kinds(ctx context.Context, _ *http.Request) ([]fleetKind, error) {
	lists, err := discovery.ServerPreferredResourcesWithContext(ctx, h.fleet)
	if len(lists) == 0 && err != nil {
		return nil, err
	}
	namespaced := object.Resources(discovery.FilteredBy(discovery.ResourcePredicateFunc(func(_ string, r *metav1.APIResource) bool {
		return r.Namespaced
	}), lists))
	kinds := []fleetKind{}
	for _, resource := range object.Resources(lists, "list") {
		kinds = append(kinds, fleetKind{resource, slices.Contains(namespaced, resource)})
	}
	slices.SortFunc(kinds, func(a, b fleetKind) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group)) })
	return kinds, nil
}

// findings are the rows of a kind's table that have every word asked for.
type findings struct {
	Columns []string `json:"columns"`
	Matches []match  `json:"matches"`
	// Searched counts the objects looked at, and More says that there are others.
	Searched int  `json:"searched"`
	More     bool `json:"more"`
	// Warnings name the members whose objects are stale or missing.
	Warnings []string `json:"warnings"`
}

type match struct {
	Cluster   string   `json:"cluster"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Cells     []string `json:"cells"`
}

func (h *hub) search(ctx context.Context, r *http.Request) (*findings, error) {
	query := r.URL.Query()
	words := strings.Fields(strings.ToLower(query.Get("words")))
	found := &findings{Matches: []match{}, Warnings: []string{}}
	next := ""
	for range mostPages {
		table, warnings, err := h.page(ctx, query, next)
		if err != nil {
			return nil, err
		}
		found.Warnings = slices.Compact(slices.Sorted(slices.Values(append(found.Warnings, warnings...))))
		if found.add(table, words); found.More || table.Continue == "" {
			return found, nil
		}
		next = table.Continue
	}
	found.More = true
	return found, nil
}

func (h *hub) page(ctx context.Context, query url.Values, next string) (table *metav1.Table, warnings []string, err error) {
	group, version, plural, namespace := query.Get("group"), query.Get("version"), query.Get("plural"), query.Get("namespace")
	if version == "" || plural == "" {
		return nil, nil, apierrors.NewBadRequest("a search needs the version and the plural of a kind")
	}
	if err := plainNames(group, version, plural, namespace); err != nil {
		return nil, nil, err
	}
	root := "apis"
	if group == "" {
		root = "api"
	}
	result := h.fleet.RESTClient().Get().AbsPath(root, group, version).NamespaceIfScoped(namespace, namespace != "").Resource(plural).
		Param("labelSelector", query.Get("labels")).Param("limit", strconv.Itoa(pageSize)).Param("continue", next).
		SetHeader("Accept", asTable).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, nil, err
	}
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	body, _ := result.Raw()
	table = &metav1.Table{}
	return table, warnings, json.Unmarshal(body, table)
}

func (f *findings) add(table *metav1.Table, words []string) {
	var shown []int
	f.Columns = []string{}
	for i, column := range table.ColumnDefinitions {
		// The name and the cluster are taken from each object's metadata.
		if column.Priority == 0 && column.Format != "name" && i < len(table.ColumnDefinitions)-1 {
			shown, f.Columns = append(shown, i), append(f.Columns, column.Name)
		}
	}
	for _, row := range table.Rows {
		o, err := object.Parse(row.Object.Raw)
		if err != nil || len(row.Cells) != len(table.ColumnDefinitions) {
			continue
		}
		text := strings.ToLower(fmt.Sprintln(o.Namespace, row.Cells))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			if f.More = len(f.Matches) == mostMatches; f.More {
				return
			}
			f.Matches = append(f.Matches, matchOf(o, row.Cells, shown))
		}
		f.Searched++
	}
}

func matchOf(o *object.Object, cells []any, shown []int) match {
	m := match{Cluster: o.Labels[atoll.ClusterLabel], Namespace: o.Namespace, Cells: make([]string, len(shown))}
	m.Name = strings.TrimSuffix(o.Name, "@"+m.Cluster)
	for i, column := range shown {
		if cells[column] != nil {
			m.Cells[i] = fmt.Sprint(cells[column])
		}
	}
	return m
}
