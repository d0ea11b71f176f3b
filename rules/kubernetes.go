package rules

import (
	"strings"

	"omamori/internal/shell"
)

const (
	kubectls      = "kubectl oc k kubecolor microk8s.kubectl"
	kubectlValued = "-n --namespace --context --kube-context --cluster --user --kubeconfig -s --server --token --as " +
		"--as-group --request-timeout --cache-dir -v --v -l --selector --field-selector -f --filename -k --kustomize " +
		"-o --output --grace-period --timeout -c --container --replicas --template -e --environment --file"
)

var kubernetesRules = []Rule{
	{
		ID: "kubernetes.delete", Programs: kubectls, Verdict: Confirm,
		Reason: "deletes cluster resources that nothing will make again, with any data in their volumes",
		Safer:  "kubectl delete --dry-run=client -f manifest.yaml",
		Syntax: shell.Syntax{Valued: kubectlValued},
		When: &Condition{
			Forms:  "delete, replace --force, apply --prune, cnpg destroy, adm prune --confirm",
			Except: func(c *Call) bool { return inLocalCluster(c) || deletesReplaceable(c) },
		},
		Match: []string{
			"kubectl delete namespace production", "kubectl -n prod delete pvc data-0", "kubectl delete pods --all -A",
			"kubectl delete -f k8s/", "kubectl delete pod/a pvc/b", "kubectl delete pod,secret -l app=a",
		},
		NotMatch: []string{
			"kubectl delete pod web-1 -n dev", "kubectl delete job/migrate", "kubectl auth can-i delete pods",
			"kubectl --context kind-dev delete ns test", "kubectl apply -f k8s/", "kubectl delete ns a --dry-run=server",
		},
	},
	{
		ID: "kubernetes.drain", Programs: kubectls, Verdict: Confirm,
		Reason:   "evicts a node's pods together with their local data",
		Safer:    "kubectl cordon NODE",
		Syntax:   shell.Syntax{Valued: kubectlValued},
		When:     &Condition{Forms: "... drain * --force|--delete-emptydir-data|--delete-local-data", Except: inLocalCluster},
		Match:    []string{"kubectl drain node-1 --force --delete-emptydir-data"},
		NotMatch: []string{"kubectl drain node-1 --ignore-daemonsets"},
	},
	{
		ID: "kubernetes.release", Programs: "helm helmfile flux argocd istioctl kapp velero ko vcluster", Verdict: Confirm,
		Reason: "removes a release and the resources that it owns",
		Safer:  "helm uninstall RELEASE --dry-run",
		Syntax: shell.Syntax{Valued: kubectlValued},
		When: &Condition{
			Forms:  "uninstall|delete|del|un|destroy, app|appset|proj|backup|schedule delete, cluster rm, app sync --prune",
			Except: inLocalCluster,
		},
		Match:    []string{"helm -n prod uninstall web", "helmfile -e prod destroy", "argocd app delete web", "velero backup delete --all"},
		NotMatch: []string{"helm upgrade --install web .", "helm plugin uninstall diff", "helm repo remove stable"},
	},
}

// inLocalCluster reports whether the command names a throwaway cluster on this machine.
func inLocalCluster(c *Call) bool {
	return like("kind-*|k3d-*|minikube|docker-desktop|orbstack|rancher-desktop|colima", c.Value("--context --kube-context"))
}

// deletesReplaceable reports whether kubectl deletes only chosen objects that a controller makes again or that are spent.
func deletesReplaceable(c *Call) bool {
	if !c.is("delete * !--all|-A|--all-namespaces|-f|--filename|-k|--kustomize, " +
		"delete * --field-selector=status.phase=*succeeded|--field-selector=status.phase=*failed") {
		return false
	}
	kinds := strings.Split(c.Operand(1), ",")
	if strings.Contains(c.Operand(1), "/") {
		kinds = nil
		for _, operand := range c.operandsFrom(1) {
			kind, _, _ := strings.Cut(operand.Text, "/")
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		if !like("po|pod|pods|job|jobs|job.batch|jobs.batch|rs|replicaset*|ev|event|events|lease*", kind) {
			return false
		}
	}
	return true
}
