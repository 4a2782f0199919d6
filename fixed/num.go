// Package fixed does arithmetic that gives the same bits on every machine.
//
// Operations round to nearest (ties away from zero), saturate at [Min] and
// [Max], and never panic. x/0 saturates by the sign of x; 0/0 and the root of
// a negative are 0.
//
// Errors are stated in ulp, units of the last place: 2^-32 for a [Num] and
// 2^-32 of a turn for an [Angle]. "Exactly rounded" means within half an ulp.
package fixed

import (
	"math"
	"math/bits"
)

// Num is a Q32.32 number: an int64 that counts steps of 2^-32, from -2^31 to
// just under 2^31.
//
// The operators + - < == work as on int64, so a sum wraps on overflow. Use *
// and / only with a plain integer, as in 3*One or x/2; between two Nums, use
// [Num.Mul] and [Num.Div]. Num(3) is three steps, and Int(3) is three.
type Num int64

// Common values.
const (
	One  Num = 1 << fracBits
	Half Num = One / 2
	Pi   Num = 13493037705
	Min  Num = math.MinInt64
	Max  Num = math.MaxInt64
)

const (
	fracBits = 32
	fracMask = One - 1
)

// Int returns n as a Num, saturated.
func Int(n int64) Num {
	if n != int64(int32(n)) {
		return limit(n)
	}
	return Num(n << fracBits)
}

// Ratio returns a/b, exactly rounded.
func Ratio(a, b int64) Num { return Num(a).Div(Num(b)) }

// FromFloat returns f, exactly rounded and saturated. NaN gives 0.
//
// The conversion is the same everywhere, but the float arithmetic that made f
// may not be: use it for input and content, not inside a game's rules.
func FromFloat(f float64) Num {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= 1<<31:
		return Max
	case f <= -1<<31:
		return Min
	}
	return Num(math.Round(f * (1 << fracBits)))
}

// Float64 returns the float64 nearest to x, which is x itself when |x| ≤ 2^21.
func (x Num) Float64() float64 {
	// The outer conversion stops the compiler fusing this with a caller's sum.
	return float64(float64(x) / (1 << fracBits))
}

// Int64 returns x rounded down to an integer, so that grid cells are equally
// wide on both sides of zero. For the nearest, use x.Round().Int64().
func (x Num) Int64() int64 { return int64(x >> fracBits) }

// Mul returns x·y, exactly rounded.
func (x Num) Mul(y Num) Num {
	// This is Product(x, y).Num(), spelt so that the compiler inlines it.
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	lo, carry := bits.Add64(lo, uint64(Half+(x^y)>>63), 0)
	hi, _ = bits.Add64(hi, 0, carry)
	x = Num(hi) - x>>63&y - y>>63&x
	if x != Num(int32(x)) {
		return Max ^ x>>63
	}
	return x<<fracBits | Num(lo>>fracBits)
}

// Div returns x/y, exactly rounded.
func (x Num) Div(y Num) Num {
	n := magnitude(x)
	return quotient(n>>fracBits, n<<fracBits, magnitude(y), int64(x^y))
}

// MulDiv returns a·b/c, exactly rounded. The product cannot overflow.
func MulDiv(a, b, c Num) Num {
	hi, lo := bits.Mul64(magnitude(a), magnitude(b))
	return quotient(hi, lo, magnitude(c), int64(a^b^c))
}

// Sqrt returns the square root of x, exactly rounded, or 0 if x is negative.
func (x Num) Sqrt() Num {
	if x <= 0 {
		return 0
	}
	// The float is only a guess. Any guess within 1/2 of the root truncates to
	// the answer or to one less, and the integer test tells which. Both terms
	// of the difference wrap, but the difference itself is small.
	r := Num(math.Sqrt(float64(x)) * (1 << (fracBits / 2)))
	return r - (r-(x<<fracBits-r*r))>>63
}

// Abs returns |x|. The absolute value of Min is Max.
func (x Num) Abs() Num {
	m := magnitude(x)
	return Num(m - m>>63)
}

// Floor returns the greatest whole number not above x.
func (x Num) Floor() Num { return x &^ fracMask }

// Ceil returns the least whole number not below x, or Max if that is 2^31.
func (x Num) Ceil() Num { return x.floorAfter(fracMask) }

// Round returns the nearest whole number, ties away from zero, or Max if that
// is 2^31.
func (x Num) Round() Num { return x.floorAfter(Half + x>>63) }

func (x Num) floorAfter(bias Num) Num {
	if x > Max-bias {
		return Max
	}
	return (x + bias).Floor()
}

// Clamp returns x limited to [lo, hi]. If lo is above hi, it returns hi.
func (x Num) Clamp(lo, hi Num) Num { return min(max(x, lo), hi) }

// Lerp returns x + (y-x)·t, exactly rounded: x when t is 0 and y when t is
// One. Other values of t extrapolate, and y-x cannot overflow.
func (x Num) Lerp(y, t Num) Num { return Product(y, t).SubMul(x, t).Add(x.Wide()).Num() }

func (x Num) add(y Num) Num {
	sum := x + y
	if (sum^x)&(sum^y) < 0 {
		return limit(int64(x))
	}
	return sum
}

func (x Num) sub(y Num) Num {
	diff := x - y
	if (diff^x)&(x^y) < 0 {
		return limit(int64(x))
	}
	return diff
}

func (x Num) neg() Num { return -max(x, -Max) }

// limit returns Min for a negative sign, and otherwise Max.
func limit(sign int64) Num { return Max ^ Num(sign>>63) }

// magnitude returns |x|, which for Min needs all 64 bits.
func magnitude(x Num) uint64 { return uint64((x ^ x>>63) - x>>63) }

// withSign returns m, negated if sign is negative.
func withSign(m uint64, sign int64) Num { return Num((int64(m) ^ sign>>63) - sign>>63) }

// quotient returns the 128-bit hi:lo divided by d, rounded, signed and
// saturated. The dividend is at most 2^127.
func quotient(hi, lo, d uint64, sign int64) Num {
	lo, carry := bits.Add64(lo, d/2, 0)
	hi += carry
	if hi < d {
		if q, _ := bits.Div64(hi, lo, d); q <= uint64(Max) {
			return withSign(q, sign)
		}
	} else if hi|lo == 0 {
		return 0 // 0/0
	}
	return limit(sign)
}
