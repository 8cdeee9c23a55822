package embedded

import (
	"errors"
	"fmt"
	"strings"
)

// database runs commands on a keyspace, and notes every change for the journal.
// Nothing else changes the keyspace while the store is open.
type database struct {
	*keyspace
	scripts *interpreter

	pending    effects                   // the changes of commit number next
	next       commitNumber              // starts at 1
	lastChange commitNumber              // of any key
	changed    [bucketCount]commitNumber // of any key in the bucket

	refusal error // why writes are refused, if they are
}

func newDatabase() *database {
	d := &database{next: 1}
	d.scripts = newInterpreter(d.call)
	return d
}

func (d *database) setKeyspace(k *keyspace) {
	if d.keyspace != nil {
		d.mini.Close()
	}
	d.keyspace = k
}

func (d *database) close() {
	d.setKeyspace(nil)
	d.scripts.close()
}

// takePending ends the current commit.
func (d *database) takePending() (effects, commitNumber) {
	record := d.pending
	d.pending = nil
	d.next++
	return record, d.next - 1
}

// execute runs a client's command. The reply must wait until commit waitsFor is
// on disk: a read of one key waits only for changes near that key.
func (d *database) execute(args []string) (answer reply, waitsFor commitNumber) {
	if errors.Is(d.refusal, errBroken) {
		return errBroken, 0
	}
	args[0] = strings.ToUpper(args[0])
	switch args[0] {
	case "CLIENT", "CLUSTER", "PING", "INFO":
		return d.relay(args), 0
	case "EVAL", "EVALSHA", "SCRIPT":
		answer = d.scripts.execute(args)
		return answer, d.lastChange
	}
	cmd, err := d.check(args)
	switch {
	case err != nil:
		answer = err
	case cmd.run == nil:
		answer = d.relay(args)
	default:
		answer = cmd.run(d, args)
	}
	if err != nil || cmd.kind == anyKeys || cmd.writes {
		return answer, d.lastChange
	}
	return answer, d.changed[bucketOf(args[1])]
}

// call runs a script's command.
func (d *database) call(args []string) reply {
	args[0] = strings.ToUpper(args[0])
	cmd, err := d.check(args)
	switch {
	case err != nil:
		return err
	case cmd.run == nil:
		return d.ask(args...)
	}
	return cmd.run(d, args)
}

func (d *database) check(args []string) (command, error) {
	cmd, known := commands[args[0]]
	switch {
	case !known:
		return cmd, fmt.Errorf("ERR unknown command '%s': the embedded store does not have it", args[0])
	case len(args) < cmd.minWords:
		return cmd, fmt.Errorf("ERR wrong number of arguments for '%s' command", strings.ToLower(args[0]))
	case cmd.writes && d.refusal != nil:
		return cmd, d.refusal
	case cmd.kind == miniKey && d.sortedSet(args[1]) != nil,
		cmd.kind == sortedKey && d.sortedSet(args[1]) == nil && d.mini.Exists(args[1]):
		return cmd, errWrongType
	}
	return cmd, nil
}

// note returns where to record a change to key.
func (d *database) note(key string) *effects {
	d.lastChange, d.changed[bucketOf(key)] = d.next, d.next
	return &d.pending
}

// The methods below shadow those of keyspace, to journal what they do.

func (d *database) setScores(key string, entries []entry) {
	if len(entries) > 0 {
		d.keyspace.setScores(key, entries)
		d.note(key).setScores(key, entries)
	}
}

func (d *database) removeMember(key, member string) bool {
	removed := d.keyspace.removeMember(key, member)
	if removed {
		d.note(key).removeMember(key, member)
	}
	return removed
}

func (d *database) deleteKey(key string) bool {
	deleted := d.keyspace.deleteKey(key)
	if deleted {
		d.note(key).deleteKey(key)
	}
	return deleted
}

func (d *database) change(args []string) reply {
	answer := d.keyspace.change(args)
	if _, failed := answer.(error); !failed {
		d.note(args[1]).command(args...)
	}
	return answer
}

// changeSome is for a command that replies with how many things it changed.
func (d *database) changeSome(args []string) reply {
	answer := d.keyspace.change(args)
	if changed, _ := answer.(int); changed > 0 {
		d.note(args[1]).command(args...)
	}
	return answer
}
