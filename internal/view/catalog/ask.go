package catalog

import (
	"context"
	"io"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"atoll.dev/atoll/internal/member"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/view/item"
)

const (
	// Several members are asked at once, so that one that hangs costs nothing.
	mostAsked  = 3
	askTimeout = 2 * time.Second
	maxAnswer  = 4 << 20
	answerLife = 30 * time.Second
)

// question changes with the kinds that its members serve, so that a new kind is never met with an old answer.
type question struct {
	ref object.Ref
	of  [mostAsked]*member.APIs
}

// ask gets a document from whichever member that serves a resource is first to give it, or returns nil.
// It reads under the hub's rights, so it is only for what describes a kind.
func ask[T any](ctx context.Context, c *Catalog, gvr schema.GroupVersionResource, members []*member.State, ref object.Ref) *T {
	q := question{ref: ref}
	var conns []*member.Conn
	for _, m := range members {
		if _, ok := lookUp(m, gvr); ok && m.Conn != nil {
			q.of[len(conns)] = m.APIs
			if conns = append(conns, m.Conn); len(conns) == mostAsked {
				break
			}
		}
	}
	if known, ok := c.answers.Get(q); ok {
		return known.(*T)
	}
	if ctx.Err() != nil {
		return nil
	}
	// A caller's hanging up must not be remembered as a member's failure.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
	defer cancel()
	answers := make(chan *T, len(conns))
	for _, conn := range conns {
		go func() { answers <- get[T](ctx, conn, ref) }()
	}
	var answer *T
	for i := 0; i < len(conns) && answer == nil; i++ {
		answer = <-answers
	}
	c.answers.Set(q, answer, answerLife)
	return answer
}

func get[T any](ctx context.Context, conn *member.Conn, ref object.Ref) *T {
	body, err := conn.Client().Open(ctx, ref, nil)
	if err != nil {
		return nil
	}
	defer body.Close()
	var answer T
	if data, err := io.ReadAll(io.LimitReader(body, maxAnswer)); err != nil || object.Unmarshal(data, &answer) != nil {
		return nil
	}
	return &answer
}

// definition is the part of a CustomResourceDefinition that the view needs. It leaves out the schemas, which are large.
type definition struct {
	Spec struct {
		Versions []struct {
			Name    string                                           `json:"name"`
			Columns []apiextensionsv1.CustomResourceColumnDefinition `json:"additionalPrinterColumns"`
			Fields  []apiextensionsv1.SelectableField                `json:"selectableFields"`
		} `json:"versions"`
	} `json:"spec"`
}

var definitions = object.Resource{Group: apiextensionsv1.GroupName, Version: "v1", Plural: "customresourcedefinitions"}

// Definition returns the columns and selectable fields of a custom resource, or nil if no member tells.
func (c *Catalog) Definition(ctx context.Context, r item.Resource, members []*member.State) *apiextensionsv1.CustomResourceDefinitionVersion {
	gv := r.GroupVersionKind().GroupVersion()
	if isBuiltin(gv) {
		return nil
	}
	if d := ask[definition](ctx, c, gv.WithResource(r.Plural), members, object.Ref{Resource: definitions, Name: r.Plural + "." + r.Group}); d != nil {
		for _, v := range d.Spec.Versions {
			if v.Name == r.Version {
				return &apiextensionsv1.CustomResourceDefinitionVersion{AdditionalPrinterColumns: v.Columns, SelectableFields: v.Fields}
			}
		}
	}
	return nil
}
