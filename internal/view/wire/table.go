package wire

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"atoll.dev/atoll/internal/view/item"
)

// Table says how the objects of a kind are printed.
type Table struct {
	Columns []metav1.TableColumnDefinition
	// Row returns the cells and conditions for an object's JSON. With no cells, only its name is shown.
	// They are valid until the next call.
	Row func(object []byte) metav1.TableRow
}

var clusterColumn = metav1.TableColumnDefinition{Name: "Cluster", Type: "string", Description: "The member that the object is in."}

type tabulator struct {
	Table
	include metav1.IncludeObjectPolicy
	// headed says that the columns have been sent, which a watch does once.
	headed bool
}

func (e *Encoder) appendColumns(out []byte) []byte {
	var columns []metav1.TableColumnDefinition
	if !e.table.headed {
		if columns, e.table.headed = e.table.Columns, true; e.qualified {
			columns = append(slices.Clip(columns), clusterColumn)
		}
	}
	return appendJSON(append(out, `,"columnDefinitions":`...), columns)
}

func (e *Encoder) appendRow(out []byte, i *item.Item, whole []byte) []byte {
	row := e.table.Row(whole)
	if len(row.Cells) != len(e.table.Columns) {
		row.Cells = e.nameOnly(i)
	}
	if e.qualified {
		row.Cells = append(row.Cells, i.Cluster)
	}
	out = appendCells(append(out, `{"cells":`...), row.Cells)
	if len(row.Conditions) > 0 {
		out = appendJSON(append(out, `,"conditions":`...), row.Conditions)
	}
	switch out = append(out, `,"object":`...); e.table.include {
	case metav1.IncludeNone:
		out = append(out, "null"...)
	case metav1.IncludeObject:
		out = append(out, whole...)
	default:
		out = e.appendPartial(out, i.MetadataIn(whole))
	}
	return append(out, '}')
}

// appendCells spares strings, which nearly all cells are, the way through reflection.
func appendCells(out []byte, cells []any) []byte {
	out = append(out, '[')
	for i, cell := range cells {
		if i > 0 {
			out = append(out, ',')
		}
		if text, ok := cell.(string); ok {
			out, _ = jsontext.AppendQuote(out, text) // Invalid UTF-8 is replaced.
		} else {
			out = appendJSON(out, cell)
		}
	}
	return append(out, ']')
}

func (e *Encoder) nameOnly(i *item.Item) []any {
	cells := make([]any, len(e.table.Columns))
	if at := slices.IndexFunc(e.table.Columns, func(c metav1.TableColumnDefinition) bool { return c.Format == "name" }); at >= 0 {
		if cells[at] = i.Name; e.qualified {
			cells[at] = item.Qualify(i.Name, i.Cluster)
		}
	}
	return cells
}
