package telemetry

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTracesAreExportedOnlyWhenTheEnvironmentAsks(t *testing.T) {
	// No span is made, so nothing is sent to this address.
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:0 "
	for settings, want := range map[string]struct {
		on    bool
		fault string
	}{
		"":                          {},
		"OTEL_SERVICE_NAME=tagwell": {},
		endpoint:                    {on: true},
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:0": {on: true},
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc":           {on: true},
		endpoint + "OTEL_SDK_DISABLED=true":                     {},
		endpoint + "OTEL_TRACES_EXPORTER=none":                  {},
		endpoint + "OTEL_TRACES_EXPORTER=zipkin":                {fault: "otlp or none"},
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=udp":            {fault: "or grpc"},
	} {
		t.Run(settings, func(t *testing.T) {
			for _, inherited := range os.Environ() {
				if name, _, _ := strings.Cut(inherited, "="); strings.HasPrefix(name, "OTEL_") {
					t.Setenv(name, "")
				}
			}
			for setting := range strings.FieldsSeq(settings) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			provider, err := OpenTracing(t.Context(), "test")
			if want.fault != "" {
				require.ErrorContains(t, err, want.fault)
				return
			}
			require.NoError(t, err)
			require.Equal(t, want.on, provider != nil)
			if want.on {
				require.NoError(t, provider.Shutdown(t.Context()))
			}
		})
	}
}
