package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/acuan/acuan/idempotency"
)

// apiClient calls the HTTP API as a user's program would.
type apiClient struct{ url, token string }

// apiBody is what a request carries. The zero apiBody is none.
type apiBody struct {
	contentType string
	data        []byte
}

func jsonBody(text string) apiBody {
	return apiBody{contentType: "application/json", data: []byte(text)}
}

// formBody is a file for a dry run. mapping may be empty.
func formBody(file []byte, mapping string) (apiBody, error) {
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	part, err := writer.CreateFormFile("file", "list.csv")
	if err == nil {
		_, err = part.Write(file)
	}
	if err == nil && mapping != "" {
		err = writer.WriteField("mapping", mapping)
	}
	err = errors.Join(err, writer.Close())
	return apiBody{contentType: writer.FormDataContentType(), data: form.Bytes()}, err
}

// call returns the body of a success.
func (c apiClient) call(method, target string, body apiBody) ([]byte, error) {
	request, err := http.NewRequest(method, c.url+"/api/v1/reference-data"+target, bytes.NewReader(body.data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", body.contentType)
	request.Header.Set(idempotency.KeyHeader, idempotency.GenerateKey("bench"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %.300s", method, target, response.Status, answer)
	}
	return answer, err
}

// op is call as a step to time.
func (c apiClient) op(method, target string, body apiBody) func() error {
	return func() error { return errorOf(c.call(method, target, body)) }
}
