package recode

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A scalar appends the field for a value that is read whole, if the value fits.
type scalar func(c *Coder, number protowire.Number, value jsontext.Value)

type marshaler interface{ Marshal() ([]byte, error) }

func scalarOf(t reflect.Type) scalar {
	switch t {
	case reflect.TypeFor[metav1.Time]():
		return putTime
	case reflect.TypeFor[metav1.FieldsV1]():
		return putWrapped
	case reflect.TypeFor[resource.Quantity]():
		return putQuantity
	case reflect.TypeFor[intstr.IntOrString]():
		return putIntOrString
	}
	switch t.Kind() {
	case reflect.String:
		return putString
	case reflect.Bool:
		return putBool
	case reflect.Slice:
		return putBase64
	case reflect.Struct:
		return byItsOwnCode(t)
	}
	return putNumber
}

func putString(c *Coder, number protowire.Number, value jsontext.Value) {
	if text, ok := c.unquote(value); ok {
		c.putBytes(number, text)
	}
}

func putBool(c *Coder, number protowire.Number, value jsontext.Value) {
	switch value[0] {
	case 't':
		c.putInt(number, 1)
	case 'f':
		c.putInt(number, 0)
	}
}

func putNumber(c *Coder, number protowire.Number, value jsontext.Value) {
	if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		c.putInt(number, n)
	}
}

func putBase64(c *Coder, number protowire.Number, value jsontext.Value) {
	if text, ok := c.unquote(value); ok {
		start := c.open(number)
		c.out, _ = base64.StdEncoding.AppendDecode(c.out, text) // It keeps what comes before a fault.
		c.close(start)
	}
}

func putTime(c *Coder, number protowire.Number, value jsontext.Value) {
	var t time.Time
	if t.UnmarshalJSON(value) == nil {
		start := c.open(number)
		c.putInt(1, t.Unix())
		c.close(start)
	}
}

// putWrapped appends a message that has the value as its one field.
func putWrapped(c *Coder, number protowire.Number, value jsontext.Value) {
	start := c.open(number)
	c.putBytes(1, value)
	c.close(start)
}

func putIntOrString(c *Coder, number protowire.Number, value jsontext.Value) {
	const typeField, intField, stringField = 1, 2, 3
	start := c.open(number)
	if value[0] == '"' {
		c.putInt(typeField, int64(intstr.String))
		putString(c, stringField, value)
	} else {
		putNumber(c, intField, value)
	}
	c.close(start)
}

func putQuantity(c *Coder, number protowire.Number, value jsontext.Value) {
	if text := bytes.Trim(value, `"`); isQuantity(text) {
		putWrapped(c, number, text)
	}
}

func isQuantity(text []byte) bool {
	suffix := bytes.TrimLeft(text, "0123456789")
	switch string(suffix) {
	case "", "m", "Ki", "Mi", "Gi":
		return len(suffix) < len(text)
	}
	// Rounding a quantity with a vast exponent takes hours.
	if at := bytes.IndexAny(text, "eE"); len(text) > 64 || at >= 0 && len(text[at:]) > len("e-100") {
		return false
	}
	_, err := resource.ParseQuantity(string(text))
	return err == nil
}

// byItsOwnCode is for the rarer types that spell their own JSON.
func byItsOwnCode(t reflect.Type) scalar {
	return func(c *Coder, number protowire.Number, value jsontext.Value) {
		if typed := reflect.New(t).Interface(); typed.(json.Unmarshaler).UnmarshalJSON(value) == nil {
			data, _ := typed.(marshaler).Marshal() // It fails only on values that no JSON decodes to.
			c.putBytes(number, data)
		}
	}
}
