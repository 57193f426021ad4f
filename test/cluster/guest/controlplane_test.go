//go:build cluster && linux

package guest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"example.com/gctools/test/kernel/vm"
)

const (
	kubeconfig = "/etc/kubernetes/kubeconfig"
	etcdURL    = "http://127.0.0.1:2379"
)

// startAPIServer does not wait, so that the test can do other work during the server's slow start.
func startAPIServer(t *testing.T) {
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("GOGC", "400") // The guest has more memory than processor time.

	key := writeSigningKey()
	startDaemon(t, "etcd", "--data-dir=/run/etcd", "--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL)
	startDaemon(t, "kube-apiserver", "--etcd-servers="+etcdURL, "--cert-dir=/run/kubernetes",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24", "--token-auth-file=/etc/kubernetes/tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://localhost", "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--disable-admission-plugins=TaintNodesByCondition", "--enable-priority-and-fairness=false")
}

// startNode starts the rest of a cluster of one node that has the given images.
func startNode(t *testing.T, images ...string) (restartKubelet func()) {
	t.Cleanup(func() { _ = os.WriteFile("/sys/fs/cgroup/kubepods.slice/cgroup.kill", []byte("1"), 0) }) // if any pod ran
	showOnFailure(t, "/var/log/pods/*/*/*.log")
	startDaemon(t, "containerd")
	vm.Await(t, "^Server:", outputOf("ctr", "version"))
	for _, image := range images {
		vm.Run(t, "bash", "-o", "pipefail", "-c", `podman save "$0" | ctr --namespace k8s.io images import -`, image)
	}

	vm.Await(t, `\Aok\z`, func() string { return callAPI(http.MethodGet, "/readyz", "") })
	alone := []string{"--kubeconfig=" + kubeconfig, "--leader-elect=false", "--secure-port=0"}
	startDaemon(t, "kube-scheduler", alone...)
	startDaemon(t, "kube-controller-manager", append(alone, "--controllers=daemonset,serviceaccount")...)
	kubeletFlags := []string{"--kubeconfig=" + kubeconfig, "--config=/etc/kubernetes/kubelet.yaml", "--node-ip=" + hostAddress}
	stopKubelet := startDaemon(t, "kubelet", kubeletFlags...)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(outputOf("kubectl", "get", "--all-namespaces", "pods,events")())
		}
	})
	vm.Await(t, "KubeletReady", func() string { return callAPI(http.MethodGet, nodePath, "") })
	return func() {
		stopKubelet()
		stopKubelet = startDaemon(t, "kubelet", kubeletFlags...)
	}
}

func writeSigningKey() (path string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	vm.Must(err)
	encoded, err := x509.MarshalECPrivateKey(key)
	vm.Must(err)
	path = "/run/kubernetes/accounts.key"
	write(path, string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})))
	return path
}

const nodePath = "/api/v1/nodes/" + hostName

var apiClient = http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

// callAPI returns the API server's answer, or else the error's text. Polling with kubectl would take most of the
// guest's processor time.
func callAPI(method, path, yaml string) string {
	request, err := http.NewRequest(method, "https://127.0.0.1:6443"+path, strings.NewReader(yaml))
	vm.Must(err)
	request.Header.Set("Authorization", "Bearer guest")
	request.Header.Set("Content-Type", "application/yaml")
	response, err := apiClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // The caller sees what is missing.
	return string(answer)
}

// getObject leaves the object as it is if the API server has no answer.
func getObject(path string, object any) {
	_ = json.Unmarshal([]byte(callAPI(http.MethodGet, path, "")), object)
}
