// Package acceptance tests the built program as its users meet it: installed,
// run from a shell, killed, and by the examples in the manual.
//
// The tests that build from a clone or an archive take minutes, and run only
// with TAGWELL_TEST_INSTALL=1. They need git, make, curl, tar and shasum.
package acceptance
