package item

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"atoll.dev/atoll/internal/object"
)

// ReadList calls visit with each item of a list as it arrives.
func (p *Parser) ReadList(body io.Reader, visit func(*Item) error) (meta metav1.ListMeta, err error) {
	allowance := &object.Allowance{From: body}
	in := jsontext.NewDecoder(allowance, object.Trusting)
	isList := false
	err = eachMember(in, func(name []byte) error {
		switch string(name) {
		case "metadata":
			return json.UnmarshalDecode(in, &meta)
		case "items":
			isList = true
			return each(in, '[', ']', func() error {
				allowance.Renew()
				item, err := p.read(in)
				if err != nil {
					return err
				}
				return visit(item)
			})
		}
		return in.SkipValue()
	})
	switch {
	case err == nil && !isList:
		err = errors.New("it sent something other than a list")
	case err == nil && len(meta.ResourceVersion) > maxVersion:
		err = errLongVersion
	}
	return meta, err
}

// ReadWatch calls visit with each event of a watch, until its end or an error, be that one an event.
func (p *Parser) ReadWatch(body io.Reader, visit func(watch.EventType, *Item) error) error {
	return object.ReadWatch(body, func(kind watch.EventType, data []byte) error {
		item, err := p.Parse(data)
		if err != nil {
			return err
		}
		return visit(kind, item)
	})
}
