package export

import "strings"

// A path names a member by its keys, joined with dots. It matches whether the store nests the keys
// or has flattened them.

// lists are the paths at which a document holds its records.
var lists = []string{
	"events",      // aws logs filter-log-events, get-log-events
	"logEvents",   // a CloudWatch subscription
	"results",     // CloudWatch Logs Insights, Splunk
	"records",     // Event Hubs, Firehose
	"entries",     // Cloud Logging's entries.list
	"hits.hits",   // Elasticsearch, OpenSearch
	"data.result", // Loki's query_range: streams, each of which is a document
	"values",      // one such stream
}

// vendor describes the records of one store.
type vendor struct {
	// marks are the paths of which a record has at least one. A vendor with no marks is known only
	// inside a document or a table.
	marks []string
	// unless are paths that show the object to be a program's own line.
	unless []string
	// line and time are the paths to try, in order. With no line, the record is an audit event
	// in the vendor's own form, and is passed on whole.
	line, time []string
	// needsTime is set if the marks alone are too common to tell a record by.
	needsTime bool
	// labels are what may stand before the paths in podFields.
	labels []string
	// stream are the paths of a file's or a stream's name, which may name the pod.
	stream []string
	// parsed is set if the store may have split a JSON line into the members of the object at fields.
	parsed bool
	fields string
	// rebuild, if set, restores a line that the vendor has taken apart, or returns nil.
	rebuild func(dst []byte, f *fields) []byte
	// encoded is set if the line is base64, and holds records itself.
	encoded bool
	// newestFirst is the vendor's usual order. It matters only if the records show none.
	newestFirst bool
}

var ownLine = []string{"msg", "level", "log"}

// vendors has a row for each store. The first row that finds a line wins.
var vendors = []vendor{
	{ // GKE's audit log
		marks: []string{"protoPayload"}, unless: ownLine, time: []string{"timestamp"}, newestFirst: true,
	},
	{ // Cloud Logging
		marks: []string{"textPayload", "jsonPayload"}, unless: ownLine, line: []string{"textPayload", "jsonPayload"},
		time: []string{"timestamp"}, labels: []string{"resource.labels."}, rebuild: rebuildLogEntry, newestFirst: true,
	},
	{ // Pub/Sub
		marks: []string{"subscription", "ackId"}, unless: ownLine, line: []string{"message.data"}, encoded: true,
	},
	{ // AKSAudit and AKSAuditAdmin
		marks: []string{"AuditId"}, unless: ownLine, time: []string{"StageReceivedTime", "TimeGenerated"},
	},
	{ // Azure's resource logs, from Event Hubs or a storage account
		marks: []string{"operationName", "category"}, unless: ownLine, line: []string{"properties.log"},
		time: []string{"time"}, labels: []string{"properties."},
	},
	{ // AzureDiagnostics and ContainerLogV2
		marks: []string{"log_s", "LogMessage"}, unless: ownLine, line: []string{"log_s", "LogMessage"},
		time: []string{"TimeGenerated"}, labels: []string{""},
	},
	{ // CloudWatch Logs
		marks: []string{"logStreamName", "ingestionTime"}, unless: ownLine, line: []string{"message"},
		time: []string{"timestamp"}, stream: []string{"logStreamName"},
	},
	{ // CloudWatch Logs Insights
		marks: []string{"@message"}, unless: []string{"@level", "level"}, line: []string{"@message"},
		time: []string{"@timestamp"}, labels: []string{""}, stream: []string{"@logStream"}, newestFirst: true,
	},
	{ // logcli, and Grafana's download
		marks: []string{"line"}, unless: append([]string{"message", "kubernetes", "severity"}, ownLine...), line: []string{"line"},
		time: []string{"timestamp", "date"}, needsTime: true, labels: []string{"labels.", "fields."},
		stream: []string{"labels.filename", "fields.filename"}, newestFirst: true,
	},
	{ // Elasticsearch and OpenSearch
		marks: []string{"_source"}, unless: ownLine, line: []string{"_source.log", "_source.message", "_source.body", "_source.log_processed"},
		time: []string{"_source.time", "_source.@timestamp", "_source.timestamp"}, labels: []string{"_source.", "_source.resource.", "_source.resource.attributes."},
		stream: []string{"_source.log.file.path"}, parsed: true, fields: "_source", newestFirst: true,
	},
	{ // VictoriaLogs
		marks: []string{"_msg"}, line: []string{"log", "_msg"}, time: []string{"_time"}, labels: []string{"_stream.", ""}, parsed: true,
	},
	{ // Splunk
		marks: []string{"preview", "result", "_raw"}, unless: []string{"msg"}, line: []string{"result._raw", "_raw"},
		time: []string{"result._time", "_time"}, labels: []string{"result.", ""}, stream: []string{"result.source", "source"}, newestFirst: true,
	},
	{ // Firehose
		unless: []string{"timestamp", "time", "message"}, line: []string{"data"}, encoded: true,
	},
	{ // A CloudWatch subscription
		unless: append([]string{"type", "reason"}, ownLine...), line: []string{"message"}, time: []string{"timestamp"}, needsTime: true,
	},
}

// table describes the rows of a CSV file, or of a query whose columns the user chose, that no
// vendor's row fits.
var table = vendor{
	line:   []string{"log", "Line", "_raw", "_msg", "message", "Content", "body", "log_processed"},
	time:   []string{"tsNs", "time", "@timestamp", "timestamp", "_time", "Date", "TimeGenerated", "TimeGenerated [UTC]", "datetime"},
	labels: []string{"", "labels.", "resource.labels."}, stream: []string{"@logStream", "logStreamName", "filename", "log.file.path", "Service"},
	parsed: true, newestFirst: true,
}

// podFields are the ways to name a line's pod. The first whose pod is there gives all four, so that
// a "namespace" which the program logged is not taken for the pod's.
var podFields = []struct {
	pod, namespace, container, image string
	// ambiguous is set if a program may log these keys itself.
	ambiguous bool
}{
	{"kubernetes.pod_name", "kubernetes.namespace_name", "kubernetes.container_name", "kubernetes.container_image", false},
	{"kubernetes.pod_name", "kubernetes.pod_namespace", "kubernetes.container_name", "kubernetes.container_image", false},
	{"kubernetes.pod.name", "kubernetes.namespace", "kubernetes.container.name", "container.image.name", false},
	{"k8s.pod.name", "k8s.namespace.name", "k8s.container.name", "container.image.name", false},
	{"k8s_pod_name", "k8s_namespace_name", "k8s_container_name", "container_image_name", false},
	{"kubernetes_pod_name", "kubernetes_namespace_name", "kubernetes_container_name", "kubernetes_container_image", false},
	{"PodName", "PodNamespace", "ContainerName", "ContainerImage", false},
	{"pod_name", "namespace_name", "container_name", "container_image", true},
	{"pod_name", "kube_namespace", "container_name", "image_name", true},
	{"pod", "namespace", "container", "image", true},
}

// storeKeys are the members that a store or its shipper adds beside a parsed line's own.
var storeKeys = []string{
	"_time", "_stream", "_stream_id", "_id", "_index", "_score", "_p", "logtag", "stream", "@version", "@ptr", "@logStream",
	"kubernetes", "k8s", "docker", "agent", "ecs", "input", "host", "cloud", "container", "orchestrator", "data_stream",
}

// Marks returns the top-level keys of which every export has one, so that other JSON need not be
// looked at twice.
func Marks() []string {
	marks := []string{"lastrow"}
	for _, path := range lists {
		key, _, _ := strings.Cut(path, ".")
		marks = append(marks, key)
	}
	for _, v := range vendors {
		marks = append(marks, v.marks...)
	}
	return marks
}
