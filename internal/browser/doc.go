// Package browser tests the admin pages of a real server in Chromium. It is a
// module of its own, so that the product does not depend on chromedp.
//
//	go test .                              every page, on a desktop and a phone, light and dark
//	go test -tags realdata .               also publishers' files, and two releases of 83,762 villages
//	ACUAN_SCREENSHOTS=/tmp/shots go test . also keeps a picture of each page
//
// Chromium or Chrome must be on the PATH, and ACUAN_TEST_AXE must name the axe.min.js of
// npm's axe-core. The test of exports needs LibreOffice's soffice. .ci/run installs all three.
package browser
