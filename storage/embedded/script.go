package embedded

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	luajson "github.com/alicebob/miniredis/v2/gopher-json"
	lua "github.com/yuin/gopher-lua"
)

var errNoScript = errors.New("NOSCRIPT No matching script. Please use EVAL.") //nolint:staticcheck // Redis's words

// interpreter runs every script in one Lua state, as Redis does. miniredis
// builds a new state for each call, which costs more than most scripts.
type interpreter struct {
	state   *lua.LState
	scripts map[string]*lua.LFunction // by SHA-1
	call    func(args []string) reply
	args    []string // scratch
}

func newInterpreter(call func(args []string) reply) *interpreter {
	l := lua.NewState(lua.Options{SkipOpenLibs: true, RegistryMaxSize: 1 << 20, RegistryGrowStep: 1 << 12})
	in := &interpreter{state: l, scripts: map[string]*lua.LFunction{}, call: call}
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath, luajson.Loader} {
		l.Push(l.NewFunction(open))
		l.Call(0, 1)
	}
	l.SetGlobal("cjson", l.Get(-1))
	l.SetTop(0)
	for _, name := range []string{"dofile", "loadfile", "require", "module", "print"} {
		l.SetGlobal(name, lua.LNil)
	}
	l.SetGlobal("redis", l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{
		"call":         func(l *lua.LState) int { return in.redisCall(l, true) },
		"pcall":        func(l *lua.LState) int { return in.redisCall(l, false) },
		"error_reply":  func(l *lua.LState) int { return push(l, tableOf(l, "err", l.CheckString(1))) },
		"status_reply": func(l *lua.LState) int { return push(l, tableOf(l, "ok", l.CheckString(1))) },
		"sha1hex":      func(l *lua.LState) int { return push(l, lua.LString(sha1Hex(l.CheckString(1)))) },
	}))
	// No script can leave anything behind for the next.
	noGlobals := func(l *lua.LState) int {
		l.RaiseError("Script attempted to use the global variable '%s'", l.Get(2))
		return 0
	}
	l.SetMetatable(l.G.Global, l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"__index": noGlobals, "__newindex": noGlobals}))
	return in
}

func (in *interpreter) close() { in.state.Close() }

// execute takes EVAL, EVALSHA and SCRIPT.
func (in *interpreter) execute(args []string) reply {
	switch {
	case args[0] == "SCRIPT" && len(args) >= 2 && strings.EqualFold(args[1], "FLUSH"):
		clear(in.scripts)
		return okReply
	case args[0] == "SCRIPT" && len(args) == 3 && strings.EqualFold(args[1], "LOAD"):
		sha, err := in.compile(args[2])
		if err != nil {
			return err
		}
		return sha
	case args[0] == "SCRIPT" || len(args) < 3:
		return errSyntax
	case args[0] == "EVALSHA":
		return in.run(args[1], args[2], args[3:])
	}
	sha, err := in.compile(args[1])
	if err != nil {
		return err
	}
	return in.run(sha, args[2], args[3:])
}

func (in *interpreter) compile(source string) (sha string, err error) {
	sha = sha1Hex(source)
	if in.scripts[sha] == nil {
		script, err := in.state.Load(strings.NewReader(source), "user_script")
		if err != nil {
			return "", fmt.Errorf("ERR Error compiling script: %w", err)
		}
		in.scripts[sha] = script
	}
	return sha, nil
}

func (in *interpreter) run(sha, keyCount string, args []string) reply {
	l, script := in.state, in.scripts[sha]
	if script == nil {
		return errNoScript
	}
	keys, err := strconv.Atoi(keyCount)
	if err != nil || keys < 0 || keys > len(args) {
		return errors.New("ERR the number of keys does not fit the arguments")
	}
	l.G.Global.RawSetString("KEYS", toLua(l, args[:keys]))
	l.G.Global.RawSetString("ARGV", toLua(l, args[keys:]))
	defer l.SetTop(0)
	l.Push(script)
	if err := l.PCall(0, 1, nil); err != nil {
		failure, ok := errors.AsType[*lua.ApiError](err)
		if !ok {
			return fmt.Errorf("ERR %w", err)
		}
		if refused, ok := fromLua(failure.Object).(error); ok {
			return refused
		}
		return fmt.Errorf("ERR %s script: %s", failure.Object, sha)
	}
	return fromLua(l.Get(-1))
}

func (in *interpreter) redisCall(l *lua.LState, raise bool) int {
	in.args = append(in.args[:0], l.CheckString(1))
	for i := 2; i <= l.GetTop(); i++ {
		switch arg := l.Get(i).(type) {
		case lua.LString:
			in.args = append(in.args, string(arg))
		case lua.LNumber:
			in.args = append(in.args, formatNumber(float64(arg)))
		default:
			l.RaiseError("Lua redis lib command arguments must be strings or integers")
		}
	}
	answer := in.call(in.args)
	if _, failed := answer.(error); failed && raise {
		l.Error(toLua(l, answer), 0)
	}
	return push(l, toLua(l, answer))
}

func toLua(l *lua.LState, answer reply) lua.LValue {
	switch value := answer.(type) {
	case int:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case float64:
		return lua.LString(formatNumber(value))
	case status:
		return tableOf(l, "ok", string(value))
	case error:
		return tableOf(l, "err", value.Error())
	case []string:
		list := l.CreateTable(len(value), 0)
		for i, text := range value {
			list.RawSetInt(i+1, lua.LString(text))
		}
		return list
	case []reply:
		list := l.CreateTable(len(value), 0)
		for i, element := range value {
			list.RawSetInt(i+1, toLua(l, element))
		}
		return list
	case listing:
		if value.withScores {
			return toLua(l, flatten(value.entries))
		}
		list := l.CreateTable(len(value.entries), 0)
		for i, e := range value.entries {
			list.RawSetInt(i+1, lua.LString(e.member))
		}
		return list
	}
	return lua.LFalse
}

func fromLua(value lua.LValue) reply {
	switch value := value.(type) {
	case lua.LString:
		return string(value)
	case lua.LNumber:
		return int(value)
	case lua.LBool:
		if value {
			return 1
		}
	case *lua.LTable:
		if message, ok := value.RawGetString("err").(lua.LString); ok {
			return errors.New(string(message))
		}
		if message, ok := value.RawGetString("ok").(lua.LString); ok {
			return status(message)
		}
		list := make([]reply, 0, value.Len())
		for i := 1; value.RawGetInt(i) != lua.LNil; i++ {
			list = append(list, fromLua(value.RawGetInt(i)))
		}
		return list
	}
	return nil
}

func tableOf(l *lua.LState, field, text string) *lua.LTable {
	table := l.CreateTable(0, 1)
	table.RawSetString(field, lua.LString(text))
	return table
}

func push(l *lua.LState, value lua.LValue) int {
	l.Push(value)
	return 1
}

func sha1Hex(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}
