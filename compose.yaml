# Tagwell on a cluster of three primaries and three replicas, all on one host.
#
#   echo "TAGWELL_OPERATOR_TOKEN=$(openssl rand -hex 32)" > .env
#   docker compose up --build --detach
#   docker compose exec tagwell tagwell product create photos

name: tagwell

x-node: &node
  image: valkey/valkey:9-alpine
  # No password: only this file's services are on the store's network.
  command: [valkey-server, /etc/valkey.conf, --cluster-enabled, "yes", --protected-mode, "no"]
  configs:
    - {source: store, target: /etc/valkey.conf}
  healthcheck:
    test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
    interval: 2s
    start_period: 1m
  restart: unless-stopped

services:
  tagwell:
    build: .
    environment:
      TAGWELL_REDIS: redis://node1:6379?addr=node2:6379&addr=node3:6379
      TAGWELL_DRAIN_DELAY: 1s
      TAGWELL_OPERATOR_TOKEN: ${TAGWELL_OPERATOR_TOKEN:?set it to a long random secret, for example in .env}
    ports: ["127.0.0.1:8080:8080"]
    networks: [default, store]
    volumes: ["gateway:/data"]
    depends_on:
      form-cluster: {condition: service_completed_successfully}
    stop_grace_period: 1m
    restart: unless-stopped

  # Joins the nodes on the first start, and does nothing on later ones.
  form-cluster:
    image: valkey/valkey:9-alpine
    command:
      - sh
      - -c
      - >-
        valkey-cli -h node1 cluster info | grep -q cluster_slots_assigned:16384 ||
        valkey-cli --cluster create
        172.29.79.11:6379 172.29.79.12:6379 172.29.79.13:6379
        172.29.79.14:6379 172.29.79.15:6379 172.29.79.16:6379
        --cluster-replicas 1 --cluster-yes
    networks: [store]
    depends_on:
      node1: {condition: service_healthy}
      node2: {condition: service_healthy}
      node3: {condition: service_healthy}
      node4: {condition: service_healthy}
      node5: {condition: service_healthy}
      node6: {condition: service_healthy}

  # Nodes remember each other by address, so the addresses are fixed.
  node1: {<<: *node, volumes: ["node1:/data"], networks: {store: {ipv4_address: 172.29.79.11}}}
  node2: {<<: *node, volumes: ["node2:/data"], networks: {store: {ipv4_address: 172.29.79.12}}}
  node3: {<<: *node, volumes: ["node3:/data"], networks: {store: {ipv4_address: 172.29.79.13}}}
  node4: {<<: *node, volumes: ["node4:/data"], networks: {store: {ipv4_address: 172.29.79.14}}}
  node5: {<<: *node, volumes: ["node5:/data"], networks: {store: {ipv4_address: 172.29.79.15}}}
  node6: {<<: *node, volumes: ["node6:/data"], networks: {store: {ipv4_address: 172.29.79.16}}}

configs:
  store: {file: loadtest/cluster/redis.conf}

networks:
  store:
    internal: true
    ipam:
      config:
        - {subnet: 172.29.79.0/24, ip_range: 172.29.79.128/25}

volumes:
  gateway:
  node1:
  node2:
  node3:
  node4:
  node5:
  node6:
