package lifecycle

import (
	"slices"
	"strings"

	"github.com/kubectl-flux-local/kubectl-flux-local/internal/manifest"
)

// holdsData covers volumes, and the objects whose operators delete volumes, databases or buckets with them.
func holdsData(id manifest.ID, object manifest.Object) bool {
	if id.Is("apps", "StatefulSet") {
		return object.Text("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
	}
	kinds := map[string]string{
		"":                                  "PersistentVolumeClaim PersistentVolume",
		"acid.zalan.do":                     "postgresql",
		"ceph.rook.io":                      "CephCluster CephBlockPool CephFilesystem CephObjectStore CephFilesystemSubVolumeGroup CephBlockPoolRadosNamespace",
		"clickhouse.altinity.com":           "ClickHouseInstallation",
		"dragonflydb.io":                    "Dragonfly",
		"elasticsearch.k8s.elastic.co":      "Elasticsearch",
		"k8s.mariadb.com":                   "MariaDB",
		"kafka.strimzi.io":                  "Kafka KafkaNodePool KafkaTopic",
		"longhorn.io":                       "Volume",
		"minio.min.io":                      "Tenant",
		"mongodbcommunity.mongodb.com":      "MongoDBCommunity",
		"mysql.oracle.com":                  "InnoDBCluster",
		"objectbucket.io":                   "ObjectBucketClaim",
		"openebs.io":                        "DiskPool",
		"opensearch.opster.io":              "OpenSearchCluster",
		"pgv2.percona.com":                  "PerconaPGCluster",
		"piraeus.io":                        "LinstorCluster",
		"postgres-operator.crunchydata.com": "PostgresCluster",
		"postgresql.cnpg.io":                "Cluster",
		"psmdb.percona.com":                 "PerconaServerMongoDB",
		"pxc.percona.com":                   "PerconaXtraDBCluster",
		"rabbitmq.com":                      "RabbitmqCluster",
		"redis.redis.opstreelabs.in":        "Redis RedisCluster RedisReplication",
		"snapshot.storage.k8s.io":           "VolumeSnapshot VolumeSnapshotContent",
	}
	// Many operators, and the providers of Crossplane, use these words.
	isNamedForIt := slices.ContainsFunc([]string{"Database", "DatabaseInstance", "DBInstance", "DBCluster", "StoragePool", "Bucket"}, func(end string) bool {
		return strings.HasSuffix(id.Kind, end)
	})
	return slices.Contains(strings.Fields(kinds[id.Group]), id.Kind) || isNamedForIt && id.Group != manifest.SourceGroup
}
