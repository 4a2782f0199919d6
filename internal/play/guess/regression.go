package guess

import "slices"

const (
	numFeatures = 5
	// ridge shrinks each regression towards no change, as if this many more
	// ticks had shown none.
	ridge = 200
)

// features are the distances from a field's value to: zero, its value before it last
// changed, its value a tick ago, and a fast and a slow running mean. All are
// differences, so a regression holds for either sign and in any unit.
type features [numFeatures]float64

func (a *features) dot(b *features) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func (a *features) addScaled(b *features, by float64) {
	for i := range a {
		a[i] += b[i] * by
	}
}

// A regression holds the sums for a least-squares fit of a field's changes to its features.
type regression struct {
	ticks  float64
	gram   [numFeatures]features // each feature times each
	future []features            // by age: each feature times the change by then
}

// A fit is one field's regressions, by situation.
type fit []regression

func newFit(horizon int) fit {
	f := make(fit, situations)
	for i := range f {
		f[i].future = make([]features, horizon)
	}
	return f
}

func (f fit) clone() fit {
	f = slices.Clone(f)
	for i := range f {
		f[i].future = slices.Clone(f[i].future)
	}
	return f
}

// sums yields every number of a fit.
func (f fit) sums(yield func(*float64) bool) {
	for i := range f {
		r := &f[i]
		if !yield(&r.ticks) {
			return
		}
		for _, rows := range [][]features{r.gram[:], r.future} {
			for j := range numFeatures * len(rows) {
				if !yield(&rows[j/numFeatures][j%numFeatures]) {
					return
				}
			}
		}
	}
}

func (r *regression) add(c features, weight float64, change func(age int) float64) {
	r.ticks += weight
	for i := range r.gram {
		r.gram[i].addScaled(&c, c[i]*weight)
	}
	for i := range r.future {
		r.future[i].addScaled(&c, change(i+1)*weight)
	}
}

// gain returns the vector whose product with future[i] is the forecast for some
// features. It solves the ridge regression's equations by Gaussian elimination.
func (r *regression) gain(c features) (x features) {
	a, size := r.gram, 0.0
	for i := range a {
		size += a[i][i] / numFeatures
	}
	if size <= 0 {
		return x
	}
	for i := range a {
		a[i][i] += ridge * size / r.ticks
	}
	for i := range a {
		for j := i + 1; j < numFeatures; j++ {
			by := -a[j][i] / a[i][i]
			a[j].addScaled(&a[i], by)
			c[j] += c[i] * by
		}
	}
	for i := numFeatures - 1; i >= 0; i-- {
		x[i] = (c[i] - a[i].dot(&x)) / a[i][i]
	}
	return x
}
