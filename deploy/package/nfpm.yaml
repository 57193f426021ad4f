# The .deb and the .rpm. make dist sets the variables, and fills STAGE by make install.
name: gctools
version: ${VERSION}
arch: ${GOARCH}
platform: linux
section: admin
priority: optional
maintainer: The gctools authors <gctools@example.com>
license: MIT
description: |-
  Inventory, monitoring and safe resets for Graphcore IPU hosts
  gc-info, gc-monitor, gc-exporter and gc-reset work with or without the SDK.
  gc-sim and gc-run drive a simulated host.
contents:
  - {src: "${STAGE}/usr/", dst: /usr, type: tree, expand: true}
  # dpkg would stop to ask about a filled-in file whenever the template changes, so there postinstall.sh copies it.
  - src: deploy/package/config.yaml
    dst: /etc/gctools/config.yaml
    type: config|noreplace
    file_info: {mode: 0644}
    packager: rpm
  # Debian's zsh does not look in site-functions below /usr/share.
  - {src: dist/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
scripts:
  postinstall: deploy/package/postinstall.sh
  preremove: deploy/package/preremove.sh
  postremove: deploy/package/postremove.sh
