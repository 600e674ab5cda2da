package backup

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
)

var (
	sampleHeader = Header{Release: "v1.2.3", Taken: time.Unix(1e9, 0).UTC(), Revision: 42, Epoch: 7, RootKey: []byte("root")}
	samplePairs  = [][2]string{{"/a", "one"}, {"/b\x00\xff", ""}, {"/c", strings.Repeat("long ", 5000)}}
)

func sample(t testing.TB) []byte {
	var file bytes.Buffer
	if err := encode(&file, sampleHeader, func(visit func(key, value []byte) error) (err error) {
		for _, pair := range samplePairs {
			err = errors.Join(err, visit([]byte(pair[0]), []byte(pair[1])))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func opened(t testing.TB, path string, content []byte) (*File, error) {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err == nil {
		t.Cleanup(func() { _ = f.Close() })
	}
	return f, err
}

func TestABackupReadsBackAsItWasWritten(t *testing.T) {
	f, err := opened(t, filepath.Join(t.TempDir(), "b"), sample(t))
	if err != nil {
		t.Fatal(err)
	}
	var pairs [][2]string
	_, err = f.each(func(key, value []byte) error {
		pairs = append(pairs, [2]string{string(key), string(value)})
		return nil
	})
	if diff := cmp.Diff(sampleHeader, f.Header) + cmp.Diff(samplePairs, pairs); err != nil || diff != "" || f.Keys != len(samplePairs) {
		t.Errorf("read %d keys (%v):\n%s", f.Keys, err, diff)
	}
}

func TestEveryFlippedBitAndEveryCutIsRefused(t *testing.T) {
	whole, path := sample(t), filepath.Join(t.TempDir(), "b")
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for what, content := range map[string][]byte{"flipped": flipped, "cut": whole[:i], "lengthened": append(slices.Clone(whole), whole[i])} {
			if _, err := opened(t, path, content); err == nil {
				t.Fatalf("a backup %s at byte %d was accepted", what, i)
			}
		}
	}
}

func TestANewerFormatIsNamed(t *testing.T) {
	_, err := opened(t, filepath.Join(t.TempDir(), "b"), []byte("atoll backup 2\nwhatever it holds"))
	if err == nil || !strings.Contains(err.Error(), "upgrade atoll") {
		t.Errorf("got %v", err)
	}
}

func TestSavingLeavesAWholePrivateFileOrWhatWasThere(t *testing.T) {
	whole := sample(t)
	for name, c := range map[string]struct {
		before    string
		overwrite bool
		sent      io.Reader
		meanwhile string
		want      string
	}{
		"a new file is written":         {sent: bytes.NewReader(whole), want: string(whole)},
		"a file is kept":                {before: "old", sent: bytes.NewReader(whole), want: "old"},
		"a file made meanwhile is kept": {meanwhile: "other", sent: bytes.NewReader(whole), want: "other"},
		"a file is replaced on request": {before: "old", overwrite: true, sent: bytes.NewReader(whole), want: string(whole)},
		"a short answer replaces none":  {before: "old", overwrite: true, sent: bytes.NewReader(whole[:100]), want: "old"},
		"a broken answer leaves none":   {sent: iotest.ErrReader(io.ErrUnexpectedEOF)},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "b")
			put := func(content string) (err error) {
				if content != "" {
					err = os.WriteFile(path, []byte(content), 0o644)
				}
				return err
			}
			if err := put(c.before); err != nil {
				t.Fatal(err)
			}
			f, err := Save(path, c.overwrite, func() (io.ReadCloser, error) { return io.NopCloser(c.sent), put(c.meanwhile) })
			got, _ := os.ReadFile(path)
			if entries, _ := os.ReadDir(filepath.Dir(path)); string(got) != c.want || len(entries) != min(len(got), 1) || (err == nil) != (c.want == string(whole)) {
				t.Fatalf("the folder has %v, and the file %.20q, after %v", entries, got, err)
			}
			if err == nil {
				if info, err := os.Stat(path); errors.Join(err, f.Close()) != nil || info.Mode().Perm() != 0o600 {
					t.Errorf("the file is %v (%v)", info, err)
				}
			}
		})
	}
}

func TestEpochsRiseWhateverIsRestoredAndWhateverTheClockSays(t *testing.T) {
	now := sampleHeader.Taken.Add(time.Hour)
	first := sampleHeader.NextEpoch(now)
	if again := sampleHeader.NextEpoch(now.Add(time.Second)); again < first+1e6 {
		t.Errorf("restoring the same backup a second later gives %d after %d", again, first)
	}
	later := Header{Taken: now, Epoch: first, Revision: first + 5}
	if behind := later.NextEpoch(time.Unix(0, 0)); behind <= later.Revision {
		t.Errorf("a clock that is behind gives %d after %d", behind, later.Revision)
	}
}
