package httpapi

import (
	_ "embed"
	"sync"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"
)

//go:embed openapi.yaml
var openAPIYAML []byte

var openAPIJSON = sync.OnceValues(func() ([]byte, error) {
	var document map[string]any
	if err := yaml.Unmarshal(openAPIYAML, &document); err != nil {
		return nil, err
	}
	return json.Marshal(document, json.Deterministic(true))
})

func describeInYAML(c *call) error {
	c.sendDescription("application/yaml", openAPIYAML)
	return nil
}

func describeInJSON(c *call) error {
	document, err := openAPIJSON()
	if err == nil {
		c.sendDescription(jsonType, document)
	}
	return err
}

func (c *call) sendDescription(contentType string, document []byte) {
	describeBody(c.w.Header(), contentType, "no-cache")
	_, _ = c.w.Write(document) // fails only if the client has gone
}
