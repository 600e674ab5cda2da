package override

import (
	"fmt"
	"io"
)

// What the overrides of one copy may cost together.
const (
	mostEdits = 20_000
	// mostWork is in bytes read and written. It is room to rewrite a document of 1 MiB eight times.
	mostWork = 17 << 20
	// itemWork is what each element or field counts for that an edit adds or looks at.
	itemWork = 4
)

var (
	errEdits = fmt.Errorf("the overrides of one copy are over the limit of %d edits; use fewer", mostEdits)
	errWork  = fmt.Errorf("the overrides of one copy read and write more than the limit of %d MiB; edit each large value once", mostWork>>20)
)

// A budget is paid before the work is done, since a short policy can ask for a great deal. Its zero value is full.
type budget struct{ edits, work int }

func (b *budget) edit() error {
	if b.edits++; b.edits > mostEdits {
		return errEdits
	}
	return nil
}

// spend fails from the first call on that overdraws the budget.
func (b *budget) spend(work int) error {
	if b.work += work; b.work > mostWork {
		return errWork
	}
	return nil
}

// paidWriter ends the output of an encoder, which indents and so can write far more than it was given.
type paidWriter struct {
	io.Writer
	budget *budget
}

func (w paidWriter) Write(p []byte) (int, error) {
	if err := w.budget.spend(len(p)); err != nil {
		return 0, err
	}
	return w.Writer.Write(p)
}
