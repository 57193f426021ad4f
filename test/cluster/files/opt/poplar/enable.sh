# As the vendor's script does, this puts the SDK's tools first.
export PATH=/opt/host/sdk:$PATH
export LD_LIBRARY_PATH=/opt/poplar/lib
