<?xml version="1.0" encoding="UTF-8"?>
<!-- Every file below modules/, one a line. They are used in place, so none is compressed. -->
<gresources>
  <gresource prefix="/davit/modules">
    <!-- <file>dialects/example.yml</file> -->
  </gresource>
</gresources>
