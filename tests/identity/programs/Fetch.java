import java.net.URI;

/** Prints what a URL holds. */
class Fetch {
  public static void main(String[] args) throws Exception {
    URI.create(args[0]).toURL().openStream().transferTo(System.out);
  }
}
