kind: autodata
