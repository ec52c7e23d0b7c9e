# DATA=/my/data docker compose -f config/compose.yaml up
name: slabd
services:
  slabd:
    build: ..
    image: slabd
    ports:
      - 127.0.0.1:8080:8080 # before opening it to others, mount a file of tokens (SLABD_TOKEN_FILE)
    volumes:
      - ${DATA:-./sample}:/data:ro # must be readable by user 65532, or set `user`
    environment:
      SLABD_CACHE: 256M
    mem_limit: 1g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
