// Package transfer is the server's side of bulk import, export and verify. It
// speaks the format of package wire, in flat memory.
package transfer

import (
	"tagwell/suggest"
	"tagwell/tagging"
	"tagwell/tenancy"
)

// recordsPerUnit is how many records cost as much request quota as one lookup.
// At the default quota that allows more than the store can take.
const recordsPerUnit = 100

// Transfer moves one product's data for one request.
type Transfer struct {
	Tenants *tenancy.Service
	Tagging *tagging.Service
	Suggest *suggest.Service
	Product string
	// Pace waits until the product's request quota has the units to spare.
	Pace func(units int) error

	unpaid int64
}

// charge pays for records, carrying over what is less than a unit.
func (t *Transfer) charge(records int64) error {
	t.unpaid += records
	units := t.unpaid / recordsPerUnit
	if units == 0 {
		return nil
	}
	t.unpaid %= recordsPerUnit
	return t.Pace(int(units))
}
