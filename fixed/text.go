package fixed

import (
	"strconv"
	"strings"
)

// maxText is the longest text that Parse reads, in bytes. The exact decimal
// form of any Num takes at most 44.
const maxText = 256

// Parse reads a decimal number such as "1.5", "-.25", "1_000" or "2e-3",
// exactly rounded. It refuses a number outside [Min, Max] and text longer than
// 256 bytes. Its errors wrap [strconv.ErrSyntax] or [strconv.ErrRange].
func Parse(s string) (Num, error) {
	if len(s) > maxText {
		return 0, &parseError{s[:20] + "...", "is longer than 256 bytes: use fewer digits", strconv.ErrSyntax}
	}
	sign, digits, point, ok := scanDecimal(s)
	if !ok {
		return 0, &parseError{s, "is not a decimal number: write it like 2, -1.5 or 2.5e-3", strconv.ErrSyntax}
	}
	digit := func(i int) uint64 {
		if i < 0 || i >= len(digits) {
			return 0
		}
		return uint64(digits[i] - '0')
	}

	// whole stops growing once it is out of range. frac is the fraction times 2^33,
	// rounded down, which is all that rounding to 2^32 needs to know.
	var whole, frac uint64
	for i := range point {
		whole = min(whole*10+digit(i), 1<<31+1)
	}
	for i := len(digits) - 1; i >= point; i-- {
		frac = (digit(i)<<(fracBits+1) + frac) / 10
	}
	m := whole<<fracBits + (frac+1)/2
	if m > magnitude(limit(sign)) {
		return 0, &parseError{s, "is out of range: use a number from -2147483648 to just under 2147483648", strconv.ErrRange}
	}
	return withSign(m, sign), nil
}

// scanDecimal splits s into its sign, its digits, and how many of those stand
// before the point once the exponent has moved it.
func scanDecimal(s string) (sign int64, digits string, point int, ok bool) {
	for i := range len(s) {
		if s[i] == '_' && (i == 0 || i == len(s)-1 || !allDigits(s[i-1:i]) || !allDigits(s[i+1:i+2])) {
			return 0, "", 0, false
		}
	}
	s = strings.ReplaceAll(strings.ReplaceAll(s, "_", ""), "E", "e")
	mantissa, exponent, hasExponent := strings.Cut(s, "e")
	sign, mantissa = cutSign(mantissa)
	whole, frac, _ := strings.Cut(mantissa, ".")
	expSign, exponent := cutSign(exponent)
	digits = whole + frac
	if digits == "" || hasExponent && exponent == "" || !allDigits(digits) || !allDigits(exponent) {
		return 0, "", 0, false
	}
	// Any larger exponent would give the same: zero, or a number out of range.
	places := 0
	for _, c := range exponent {
		places = min(places*10+int(c-'0'), 2*maxText)
	}
	return sign, digits, len(whole) + int(expSign)*places, true
}

func cutSign(s string) (sign int64, rest string) {
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		return -1, rest
	}
	return 1, strings.TrimPrefix(s, "+")
}

func allDigits(s string) bool { return strings.TrimLeft(s, "0123456789") == "" }

type parseError struct {
	text, problem string
	kind          error
}

func (e *parseError) Error() string { return "fixed: " + strconv.Quote(e.text) + " " + e.problem }
func (e *parseError) Unwrap() error { return e.kind }

// appendDecimal appends the shortest decimal that parses to within slack ulp
// of x.
func appendDecimal(b []byte, x, slack Num) []byte {
	if x < 0 {
		b = append(b, '-')
	}
	whole, frac := magnitude(x)>>fracBits, Num(magnitude(x))&fracMask
	// Ten places are finer than an ulp, so the search ends by then.
	digits, scale := frac.Mul(1), Num(1)
	for (digits.Div(scale) - frac).Abs() > slack {
		scale *= 10
		digits = frac.Mul(scale)
	}
	if scale == 1 {
		return strconv.AppendUint(b, whole+uint64(digits), 10)
	}
	b = strconv.AppendUint(b, whole, 10)
	// Adding scale keeps the leading zeros, behind a 1 that becomes the point.
	point := len(b)
	b = strconv.AppendInt(b, int64(scale+digits), 10)
	b[point] = '.'
	return b
}

// String returns the shortest decimal that [Parse] reads back as x.
func (x Num) String() string { return string(appendDecimal(nil, x, 0)) }

// MarshalText writes x as [Num.String] does.
func (x Num) MarshalText() ([]byte, error) { return appendDecimal(nil, x, 0), nil }

// UnmarshalText reads what [Parse] does. An error leaves x as it was.
func (x *Num) UnmarshalText(text []byte) error {
	n, err := Parse(string(text))
	if err == nil {
		*x = n
	}
	return err
}

// MarshalJSON writes x as a JSON number.
func (x Num) MarshalJSON() ([]byte, error) { return x.MarshalText() }

// UnmarshalJSON reads a JSON number, or a string that holds one. Null leaves x
// as it was.
func (x *Num) UnmarshalJSON(data []byte) error { return unmarshalJSON(data, x.UnmarshalText) }

// UnmarshalTOML reads a TOML integer, float or string for pelletier/go-toml.
// Call EnableUnmarshalerInterface on its decoder: without that, it stores a
// bare integer such as 2 as raw steps and never asks the type.
func (x *Num) UnmarshalTOML(data []byte) error { return x.UnmarshalText(unquote(data)) }

// angleSlack is just under half an Angle's step, in ulp of a degree.
const angleSlack = 360/2 - 1

// String returns a in degrees, in [0, 360), as the shortest decimal that reads
// back as a.
func (a Angle) String() string { return string(appendDecimal(nil, a.Degrees(), angleSlack)) }

// MarshalText writes a as [Angle.String] does.
func (a Angle) MarshalText() ([]byte, error) {
	return appendDecimal(nil, a.Degrees(), angleSlack), nil
}

// UnmarshalText reads degrees, which wrap: -90 is 270. An error leaves a as it
// was.
func (a *Angle) UnmarshalText(text []byte) error {
	d, err := Parse(string(text))
	if err == nil {
		*a = Degrees(d)
	}
	return err
}

// MarshalJSON writes a as a JSON number of degrees.
func (a Angle) MarshalJSON() ([]byte, error) { return a.MarshalText() }

// UnmarshalJSON reads a JSON number of degrees, or a string that holds one.
// Null leaves a as it was.
func (a *Angle) UnmarshalJSON(data []byte) error { return unmarshalJSON(data, a.UnmarshalText) }

// UnmarshalTOML reads degrees, under the same terms as [Num.UnmarshalTOML].
func (a *Angle) UnmarshalTOML(data []byte) error { return a.UnmarshalText(unquote(data)) }

func unmarshalJSON(data []byte, unmarshalText func([]byte) error) error {
	if string(data) == "null" {
		return nil
	}
	return unmarshalText(unquote(data))
}

func unquote(data []byte) []byte {
	if n := len(data); n >= 2 && data[0] == data[n-1] && (data[0] == '"' || data[0] == '\'') {
		return data[1 : n-1]
	}
	return data
}
