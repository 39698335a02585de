<!-- An application's own logging, which must not silence a replica's log. -->
<configuration>
  <root level="OFF"/>
</configuration>
