package schema

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/instep/instep/fixed"
)

// tagWords is in the order of the bits of Tag.
var tagWords = []string{
	"owner", "position", "snap", "noblend", "secret", "precision", "const", "opaque", "min", "max", "press", "queue",
	"scratch", "key", "predict", "sum", "ttl", "near", "rewind",
}

const (
	inputTags  = TagMin | TagMax | TagPress | TagQueue | TagSum | TagTTL
	valuedTags = TagNear | TagMin | TagMax | TagPrecision | TagTTL
)

// String lists the words of a set of tags.
func (t Tag) String() string {
	var words []string
	for i, word := range tagWords {
		if t&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return strings.Join(words, ", ")
}

// parsedTag is a tag as written, before it is checked against its field's type.
type parsedTag struct {
	set       Tag
	min       int64
	max       uint64
	precision fixed.Num
	near      fixed.Num
	ttl       time.Duration
}

func parseTag(tag reflect.StructTag, input bool) (parsedTag, error) {
	var parsed parsedTag
	text, ok := tag.Lookup("instep")
	if !ok && strings.Contains(" "+string(tag), " instep:") {
		return parsed, fmt.Errorf("tag `%s` is malformed: write it like `instep:\"a,b=1\"`", tag)
	}
	if strings.TrimSpace(text) == "" {
		return parsed, nil
	}
	allowed, role, other := ^inputTags, "a state", "an input"
	if input {
		allowed, role, other = inputTags, other, role
	}
	for item := range strings.SplitSeq(text, ",") {
		word, value, valued := strings.Cut(item, "=")
		word = strings.TrimSpace(word)
		i := slices.Index(tagWords, word)
		if i < 0 {
			return parsed, fmt.Errorf("unknown tag %q: in %s use %v", word, role, allowed)
		}
		bit := Tag(1) << i
		switch {
		case bit&allowed == 0:
			return parsed, fmt.Errorf("tag %s is for %s: in %s use %v", word, other, role, allowed)
		case bit&parsed.set != 0:
			return parsed, fmt.Errorf("tag %s is given twice: remove one", word)
		case valued && bit&valuedTags == 0:
			return parsed, fmt.Errorf("tag %s takes no value: remove =%s", word, value)
		}
		parsed.set |= bit
		if err := parsed.parseValue(bit, strings.TrimSpace(value)); err != nil {
			return parsed, fmt.Errorf("tag %s: %w", strings.TrimSpace(item), err)
		}
	}
	return parsed, nil
}

func (t *parsedTag) parseValue(bit Tag, value string) (err error) {
	switch bit {
	case TagMin:
		t.min, err = strconv.ParseInt(value, 10, 64)
		if err != nil || t.min > 0 {
			return errors.New("the range must include 0: use a whole number up to 0, as in min=-50")
		}
	case TagMax:
		t.max, err = strconv.ParseUint(value, 10, 64)
		if err != nil {
			return errors.New("the range must include 0: use a whole number from 0 up, as in max=50")
		}
	case TagTTL:
		t.ttl, err = time.ParseDuration(value)
		if err != nil || t.ttl <= 0 {
			return errors.New("use a time above 0, as in ttl=1s or ttl=500ms")
		}
	case TagNear:
		t.near, err = fixed.Parse(value)
		if err != nil || t.near < fixed.One/1024 {
			return errors.New("use a distance of at least 0.001, as in near=24")
		}
	case TagPrecision:
		above, below, isRatio := strings.Cut(value, "/")
		if !isRatio {
			below = "1"
		}
		a, errA := fixed.Parse(above)
		b, errB := fixed.Parse(below)
		t.precision = a.Div(b)
		if errA != nil || errB != nil || b <= 0 || t.precision <= 0 {
			return errors.New("use a step above 0, as in precision=1/64 or precision=0.01")
		}
	}
	return nil
}

// apply adds t to the tags that a field was handed down.
func (t parsedTag) apply(to *Tags) {
	has := func(bit Tag) bool { return t.set&bit != 0 }
	to.Owner, to.Position, to.Snap = has(TagOwner), has(TagPosition), has(TagSnap)
	to.Key, to.Press, to.Queue, to.TTL = has(TagKey), has(TagPress), has(TagQueue), t.ttl
	to.Predict = to.Predict || has(TagPredict)
	to.Rewind = to.Rewind || has(TagRewind)
	to.Sum = to.Sum || has(TagSum)
	to.Near = t.near
	to.NoBlend = to.NoBlend || has(TagNoBlend)
	to.Secret = to.Secret || has(TagSecret)
	to.Const = to.Const || has(TagConst)
	if has(TagPrecision) {
		to.Precision = t.precision
	}
}

// checkTag checks the tag of f, a built field of parent, against its type.
func (c *compiler) checkTag(parent, f *Node, tag parsedTag, inList bool) error {
	if c.input {
		return checkInputTag(f, tag, inList)
	}
	switch blends := tag.set & (TagNoBlend | TagPrecision); {
	case f.Owner && (f.Kind != Uint || !isRootType(f.Type, "Seat")):
		return fmt.Errorf("tag owner is on a %v: use an instep.Seat", f.Type)
	case f.Position && f.Kind != Vec2 && f.Kind != Vec3:
		return fmt.Errorf("tag position is on a %v: use a fixed.Vec2 or fixed.Vec3", f.Type)
	case f.Snap && f.Kind != Int && f.Kind != Uint:
		return fmt.Errorf("tag snap is on a %v: use an integer counter, such as uint8", f.Type)
	case f.Key && f.Kind != Int && f.Kind != Uint:
		return fmt.Errorf("tag key is on a %v: use an integer, such as uint32", f.Type)
	case f.Key && !strings.HasSuffix(parent.Path, "[]"):
		return errors.New("tag key is not on a field of an element: put it in the struct that the slice or array holds")
	case f.Key && f.Secret && !parent.Secret:
		return errors.New("tags key and secret exclude each other: a client needs the key to tell the elements apart")
	case tag.set&TagRewind != 0 && f.Const:
		return errors.New("tags rewind and const exclude each other: const data has no past")
	case tag.set&TagRewind != 0 && (f.Kind == String || f.Kind == Opaque):
		return fmt.Errorf("tag rewind is on a %v: use it on numbers, or on a struct or list that holds them", f.Type)
	case blends != 0 && !f.Holds(Num) && !f.Holds(Angle):
		return fmt.Errorf("tag %v is on a %v: use it on a fixed.Num, Angle, Vec2, Vec3 or Quat", blends, f.Type)
	case f.Kind == Opaque && !isBinaryValue(f.Type):
		return fmt.Errorf("tag opaque is on a %v: give it the methods AppendBinary([]byte) ([]byte, error) and UnmarshalBinary([]byte) error", f.Type)
	}
	return errors.Join(
		checkNear(f, inList),
		claim(&parent.OwnerField, f, tag.set&TagOwner),
		claim(&parent.PositionField, f, tag.set&TagPosition),
		claim(&parent.SnapField, f, tag.set&TagSnap),
		claim(&parent.KeyField, f, tag.set&TagKey),
	)
}

func checkNear(f *Node, inList bool) error {
	switch {
	case f.Near == 0:
		return nil
	case f.Kind != Table:
		return fmt.Errorf("tag near is on a %v: use an instep.Table, whose rows keep their IDs as they come and go", f.Type)
	case inList:
		return errors.New("tag near is inside a slice or table: move this table into the state itself")
	case f.Const:
		return errors.New("tags near and const exclude each other: const data is sent once, whole")
	}
	if position, _ := f.Elem.PositionIn(); position == nil {
		return fmt.Errorf("tag near needs rows with a position: give %v a fixed.Vec2 or fixed.Vec3 with the tag position", f.Elem.Type)
	}
	return nil
}

// claim gives f a role that only one field of a struct may have.
func claim(holder **Node, f *Node, role Tag) error {
	if role == 0 {
		return nil
	}
	if *holder != nil {
		return fmt.Errorf("tag %v is already on %s: use it once in a struct", role, (*holder).Path)
	}
	*holder = f
	return nil
}

func (k Kind) needsMax() bool { return k == Slice || k == String }

func checkInputTag(f *Node, tag parsedTag, inList bool) error {
	commands := tag.set & (TagPress | TagQueue)
	switch {
	case f.Press && f.Queue:
		return errors.New("tags press and queue exclude each other: use press for one action, queue for a slice of orders")
	case f.Queue && f.Kind != Slice:
		return fmt.Errorf("tag queue is on a %v: use a slice, or the tag press", f.Type)
	case tag.set&TagTTL != 0 && !f.Queue:
		return errors.New("tag ttl needs the tag queue beside it, as in `instep:\"queue,max=4,ttl=1s\"`")
	case f.Sum && (commands != 0 || inList), commands != 0 && f.Has&TagSum != 0:
		return errors.New("tag sum is in a press, a queue or a slice, or around one: give the number a field of its own")
	case f.Sum && (f.Holds(Bool) || f.Holds(String) || f.Holds(Slice)):
		return fmt.Errorf("tag sum is on a %v: use an integer, a fixed.Num, an Angle or a vector", f.Type)
	case commands != 0 && inList:
		return fmt.Errorf("tag %v is inside a slice: remove it, and tag the slice queue", commands)
	case commands != 0 && slices.ContainsFunc(append([]*Node{f.Elem}, f.Fields...), hasCommands):
		return fmt.Errorf("tag %v is around another press or queue: keep only one", commands)
	case f.Kind.needsMax():
		if tag.set&TagMin != 0 {
			return fmt.Errorf("tag min is on a %v: use only max, the most elements", f.Type)
		}
		if tag.max < 1 || tag.max > math.MaxUint16 {
			return fmt.Errorf("a %v in an input needs its most elements, from 1 to %d: use a tag such as `instep:\"max=32\"`", f.Type, math.MaxUint16)
		}
		f.MaxLen = int(tag.max)
		return nil
	}
	return narrow(f, tag)
}

func hasCommands(n *Node) bool { return n != nil && n.Has&(TagPress|TagQueue) != 0 }

// narrow applies min and max to an integer, or to those in an array.
func narrow(n *Node, tag parsedTag) error {
	switch {
	case tag.set&(TagMin|TagMax) == 0:
		return nil
	case n.Kind == Array:
		return narrow(n.Elem, tag)
	case n.Kind != Int && n.Kind != Uint:
		return fmt.Errorf("tag %v is on a %v: use a sized integer, and convert it in Step", tag.set&(TagMin|TagMax), n.Type)
	case tag.min < n.Min || tag.max > n.Max:
		return fmt.Errorf("tags min and max go outside %v, which holds %d to %d: use a type that holds the range", n.Type, n.Min, n.Max)
	}
	if tag.set&TagMin != 0 {
		n.Min = tag.min
	}
	if tag.set&TagMax != 0 {
		n.Max = tag.max
	}
	return nil
}
