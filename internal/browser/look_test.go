package browser

import (
	"context"
	"os"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// layoutFaults lists what makes a page hard to use at the present size. Only a box
// that is made to scroll, such as a file's first rows, may be wider than the screen.
const layoutFaults = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && "the page scrolls sideways",
	...[...document.querySelectorAll("body *:not(.scroll *, .unseen, .unseen *, .skip, svg *, option)")].map(e => {
		const {left, right, width} = e.getBoundingClientRect();
		const outside = left < -1 || right > document.documentElement.clientWidth + 1;
		return width && outside && e.checkVisibility() && e.outerHTML.slice(0, 120) + " is off the screen";
	}),
	...[...document.querySelectorAll(".card")].map(e => e.scrollWidth > e.clientWidth + 1 && e.outerHTML.slice(0, 120) + " is cut off"),
	...[...document.querySelectorAll("button, [role=button]")]
		.map(e => e.innerText && getComputedStyle(e).color == getComputedStyle(e).backgroundColor && e.innerText + " cannot be read"),
].filter(Boolean).slice(0, 5)`

const runAxe = `window.axeFindings = null, axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => {
	window.axeFindings = violations.filter(v => ["serious", "critical"].includes(v.impact))
		.map(v => v.id + ": " + v.nodes[0].html.slice(0, 200) + ": " + v.nodes[0].failureSummary);
}), true`

// accessibilityFaults returns axe-core's serious and critical findings.
func (b tab) accessibilityFaults() []string {
	b.t.Helper()
	if !evaluate[bool](b, `"axe" in window`) {
		source, err := os.ReadFile(os.Getenv("ACUAN_TEST_AXE"))
		if err != nil {
			b.t.Fatalf("run `npm install axe-core` anywhere, and set ACUAN_TEST_AXE to its axe.min.js: %v", err)
		}
		evaluate[bool](b, string(source)+";true")
	}
	evaluate[bool](b, runAxe)
	b.until("window.axeFindings != null")
	return evaluate[[]string](b, "window.axeFindings")
}

// look checks the page in the dark on a small phone, and in the light on a desktop.
func (b tab) look(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "dark", 360, 740}, {"desktop", "light", 1280, 800}} {
		b.do("resizing", chromedp.EmulateViewport(screen.width, screen.height))
		b.try("changing colours", func(ctx context.Context) error {
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}, {Name: "prefers-reduced-motion", Value: "reduce"}},
			})
			return err
		})
		b.until("!document.getAnimations().some(a => a instanceof CSSTransition)")
		for _, fault := range append(evaluate[[]string](b, layoutFaults), b.accessibilityFaults()...) {
			b.t.Errorf("%s on a %s: %s", name, screen.name, fault)
		}
		b.keep(name+"-"+screen.name, chromedp.FullScreenshot(100))
	}
}
