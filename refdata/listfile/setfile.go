package listfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// maxSetFileBytes is far above the longest schema and mapping.
const maxSetFileBytes = 128 << 10

// A setFile is one KEY.yaml of a folder.
type setFile struct {
	refdata.ValueSetInput
	File    string       `json:"file"`
	Mapping refdata.JSON `json:"mapping"`

	path    string
	mapping Mapping
}

// readSetFiles reads each YAML file at the top of a folder that is not another's list.
func readSetFiles(folder fs.FS) ([]setFile, error) {
	names, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	var read []setFile
	problems := map[string]error{}
	isList := map[string]bool{}
	for _, name := range names {
		extension := strings.ToLower(path.Ext(name.Name()))
		if name.IsDir() || strings.HasPrefix(name.Name(), ".") || extension != ".yaml" && extension != ".yml" {
			continue
		}
		file, err := readSetFile(folder, name.Name())
		file.path = name.Name()
		problems[file.path] = err
		isList[file.File] = true
		read = append(read, file)
	}
	var files []setFile
	pathOf := map[string]string{}
	for _, file := range read {
		switch {
		case isList[file.path] && file.File != file.path:
			continue
		case problems[file.path] != nil:
			return nil, table.Refuse(0, file.path, "%s", problems[file.path])
		case pathOf[file.Key] != "":
			return nil, table.Refuse(0, file.path, "is a second file for the value set %q, beside %s", file.Key, pathOf[file.Key])
		}
		pathOf[file.Key] = file.path
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, table.Refuse(0, "folder", "has no KEY.yaml at its top")
	}
	return files, nil
}

func readSetFile(folder fs.FS, name string) (setFile, error) {
	text, err := readAtMost(folder, name, maxSetFileBytes+1)
	if err != nil {
		return setFile{}, err
	}
	if len(text) > maxSetFileBytes {
		return setFile{}, fmt.Errorf("is larger than %d KiB; a list belongs in the file that \"file\" names", maxSetFileBytes>>10)
	}
	object, err := yamlToJSON(text)
	if err != nil {
		return setFile{}, err
	}
	file, err := patch.Parse[setFile](object)
	if err != nil {
		return setFile{}, err
	}
	key := strings.TrimSuffix(name, path.Ext(name))
	if file.Key != "" && file.Key != key {
		return file, fmt.Errorf("key: is %q, so the file must be named %s.yaml", file.Key, file.Key)
	}
	file.Key = key
	file.Name = cmp.Or(file.Name, key)
	if file.File == "" && file.Mapping != "" {
		return file, errors.New("mapping: needs a file")
	}
	if file.File != "" {
		file.File = path.Clean(file.File)
		if !fs.ValidPath(file.File) {
			return file, fmt.Errorf("file: %q must be a path inside the folder", file.File)
		}
	}
	file.mapping, err = ParseMapping([]byte(file.Mapping))
	// A link that only the mapping names is declared too, or the next run would remove it.
	for attribute := range file.mapping.Link {
		table.Put(&file.Links, attribute, cmp.Or(file.Links[attribute], attribute))
	}
	return file, err
}

// yamlToJSON lets a YAML file be checked like a request. It goes by the file's own
// text, so a date stays a day without a zone, and a number keeps its digits.
func yamlToJSON(text []byte) ([]byte, error) {
	dec := yaml.NewDecoder(bytes.NewReader(text))
	var document, further yaml.Node
	err := dec.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("is empty; it needs at least a name or a file")
	}
	if err != nil {
		return nil, fmt.Errorf("%w (indent with spaces, and put a value that starts with @ or { in quotation marks)", err)
	}
	if err := dec.Decode(&further); !errors.Is(err, io.EOF) && (err != nil || further.Content[0].ShortTag() != "!!null") {
		return nil, errors.New("holds more than one YAML document")
	}
	var out bytes.Buffer
	err = writeYAMLNode(jsontext.NewEncoder(&out), document.Content[0], "")
	return out.Bytes(), err
}

// writeYAMLNode is given the node's place, such as ".mapping.code".
func writeYAMLNode(enc *jsontext.Encoder, node *yaml.Node, place string) error {
	switch node.Kind {
	case yaml.MappingNode:
		err := enc.WriteToken(jsontext.BeginObject)
		for i := 0; i < len(node.Content) && err == nil; i += 2 {
			key := node.Content[i]
			if enc.WriteToken(jsontext.String(key.Value)) != nil {
				return fmt.Errorf("line %d: repeats the key %q", key.Line, key.Value)
			}
			err = writeYAMLNode(enc, node.Content[i+1], place+"."+key.Value)
		}
		return cmp.Or(err, enc.WriteToken(jsontext.EndObject))
	case yaml.SequenceNode:
		err := enc.WriteToken(jsontext.BeginArray)
		for i := 0; i < len(node.Content) && err == nil; i++ {
			err = writeYAMLNode(enc, node.Content[i], place)
		}
		return cmp.Or(err, enc.WriteToken(jsontext.EndArray))
	case yaml.AliasNode:
		return fmt.Errorf("line %d: has an alias; write its value out", node.Line)
	}
	return writeYAMLScalar(enc, node, place)
}

func writeYAMLScalar(enc *jsontext.Encoder, node *yaml.Node, place string) error {
	// Anywhere else a number is text, as the sheet 2024 is.
	takesNumbers := place == ".mapping.headerRow" || strings.HasPrefix(place, ".validationSchema.")
	switch node.ShortTag() {
	case "!!null":
		if node.Value == "" && strings.HasPrefix(place, ".mapping.") {
			return fmt.Errorf(`line %d: %s has no value; a # starts a comment, so write the third column as "#3"`, node.Line, place[1:])
		}
		return enc.WriteToken(jsontext.Null)
	case "!!bool":
		return enc.WriteToken(jsontext.Bool(strings.EqualFold(node.Value, "true")))
	case "!!int", "!!float":
		if number := jsontext.Value(node.Value); takesNumbers && number.IsValid() {
			return enc.WriteValue(number)
		}
	}
	return enc.WriteToken(jsontext.String(node.Value))
}
